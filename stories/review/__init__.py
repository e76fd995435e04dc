"""Lets the author settle the doubtful guesses about a story, one key for each."""
