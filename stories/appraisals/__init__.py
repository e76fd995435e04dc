"""Has the language model rate each new memory and propose beliefs from it."""
