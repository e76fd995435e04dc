"""Import and export. Readers turn any file into a `Manuscript`, and one writer stores that."""
