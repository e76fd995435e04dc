"""Finds the wording and the actions that say something about a relationship."""
