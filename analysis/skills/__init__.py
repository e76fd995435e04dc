"""Tells whether a text shows a skill in use."""
