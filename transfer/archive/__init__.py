"""Writes and reads a whole world as one file, which docs/archive.md describes."""
