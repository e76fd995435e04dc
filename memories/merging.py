"""Carries a correction of a text into a version of it that the author has reworded."""

import re
from difflib import SequenceMatcher

from core.text.language import HAN

_TOKEN = re.compile(rf"[^\W{HAN}]+\s*|\S\s*|\s+")


def merged(original: str, corrected: str, reworded: str) -> str:
    """Apply each correction that lies in a passage which the rewording left as it was.

    Everything that the author wrote stays.
    """
    base, theirs, ours = (_TOKEN.findall(text) for text in (original, corrected, reworded))
    shared = _matcher(base, ours).get_matching_blocks()
    for change, start, end, new_start, new_end in reversed(_matcher(base, theirs).get_opcodes()):
        for there, here, size in shared:
            if change != "equal" and size and there <= start and end <= there + size:
                _splice(ours, here + start - there, here + end - there, theirs[new_start:new_end])
                break
    return "".join(ours).strip()


def _matcher(one: list[str], other: list[str]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [t.strip() for t in one], [t.strip() for t in other])


def _splice(tokens: list[str], start: int, end: int, new: list[str]) -> None:
    """A replacement ends in the space that the old words had. An insertion gets one before it."""
    if new and end > start:
        space = tokens[end - 1][len(tokens[end - 1].rstrip()) :]
        new = [*new[:-1], new[-1].rstrip() + space]
    elif new and start and re.match(rf"[^\W{HAN}]", new[0]):
        tokens[start - 1] = tokens[start - 1].rstrip() + " "
    tokens[start:end] = new
