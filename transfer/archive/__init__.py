"""A whole world as one file. docs/archive.md describes it."""
