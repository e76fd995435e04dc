"""Finds a text's language, sentences, words and names."""
