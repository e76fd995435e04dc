"""Measures who speaks and who hears, on public labelled text. See docs/reading.md."""
