"""Trains the heads that `analysis/meaning` runs."""
