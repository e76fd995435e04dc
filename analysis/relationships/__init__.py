"""The wording and the deeds that say something about a relationship."""
