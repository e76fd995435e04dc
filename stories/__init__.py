"""Writes a story's entries, and handles the branches, secrets and appraisals that follow."""
