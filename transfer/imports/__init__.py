"""The stages of an import: upload, preview, choices, writing and undoing."""
