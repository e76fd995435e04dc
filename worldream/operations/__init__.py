"""What an operator runs: migrating, backups and the doctor."""
