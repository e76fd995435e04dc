"""The language model reads along: it weighs each new memory, and proposes beliefs."""
