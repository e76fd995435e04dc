"""Whether a text shows a skill in use."""
