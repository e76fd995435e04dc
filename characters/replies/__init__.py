"""A character's own words, from a language model that is told what they have in mind."""
