"""Reads how people speak to each other, and what they do to each other."""
