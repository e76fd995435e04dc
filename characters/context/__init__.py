"""Builds the block of text that tells a language model what a character has in mind."""

from characters.context.builder import DEFAULT_TOKENS, Context, build_context
from characters.context.items import Item, Part

__all__ = ["DEFAULT_TOKENS", "Context", "Item", "Part", "build_context"]
