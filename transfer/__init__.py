"""Import and export. An importer turns a file into a `Manuscript`, and one writer stores that."""
