"""Has a language model reply as a character, given what the character has in mind."""
