"""Writing a story's entries and all that follows from them: branches, secrets and appraisals."""
