"""Suggests which names of a cast may be one person. Only the user merges them."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from analysis.text.language import plain

MOST_COMPARED = 200


def likely_same(names: Iterable[str]) -> dict[str, str]:
    """Map a name to the one other that it may be a form of. Guard 1 and Guard 2 are not alike."""
    keys = {name: plain(name) for name in list(names)[:MOST_COMPARED]}
    found: dict[str, str] = {}
    for name, key in keys.items():
        fuller = [other for other in keys if other != name and _is_form(key, keys[other])]
        if len(fuller) == 1 and found.get(fuller[0]) != name:
            found[name] = fuller[0]
    return found


def _is_form(name: str, other: str) -> bool:
    if re.search(r"\d", name + other):
        return False
    is_titled = re.match(r"(?:lady|lord|mrs?|miss|frau|herr|young|old)\b", other)  # another person
    is_part = set(name.split()) < set(other.split()) and not is_titled
    is_ending = not name.isascii() and other.endswith(name)
    is_misspelt = len(name) > 8 and SequenceMatcher(None, name, other).ratio() > 0.92
    return is_part or is_ending or is_misspelt
