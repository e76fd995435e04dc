"""The operator's tools: upgrades, backups and the doctor."""
