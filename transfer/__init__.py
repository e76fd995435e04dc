"""Import and export. An importer turns a file into a `Manuscript`, which one writer stores."""
