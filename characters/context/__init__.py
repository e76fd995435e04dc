"""Builds the block of text that tells a language model what a character has in mind."""

from characters.context.builder import Context, build_context
from characters.context.items import DEFAULT_TOKENS, Item, Part

__all__ = ["DEFAULT_TOKENS", "Context", "Item", "Part", "build_context"]
