"""Trains the heads in `analysis/heads/weights`. See docs/reading.md."""
