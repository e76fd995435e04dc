"""The form of a text: its language, sentences, words and names."""
