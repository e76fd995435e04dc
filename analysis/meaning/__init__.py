"""Judges what a text means: how much it matters, what it states, and what that changes."""
