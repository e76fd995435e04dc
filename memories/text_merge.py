"""Carries a correction of a text into a version of it that the author has reworded."""

import re
from difflib import SequenceMatcher

from analysis.text.language import HAN

_TOKEN = re.compile(rf"\s*(?:[^\W{HAN}]+|\S)")  # This is a word or sign with the space before it.


def merged(original: str, corrected: str, reworded: str) -> str:
    """Apply the corrections, if each lies in a passage that the rewording left as it was.

    Otherwise the rewording stays untouched, as half of a correction could make it say anything.
    """
    base, theirs, ours = (_TOKEN.findall(text) for text in (original, corrected, reworded))
    shared = _matcher(base, ours).get_matching_blocks()
    for change, start, end, new_start, new_end in reversed(_matcher(base, theirs).get_opcodes()):
        if change == "equal":
            continue
        if start == 0 and end < len(base):  # The word after it gains or loses its space.
            end, new_end = end + 1, new_end + 1
        within = [b for b in shared if b.size and b.a <= start and end <= b.a + b.size]
        if not within:
            return reworded
        shift, new = within[0].b - within[0].a, theirs[new_start:new_end]
        if new and start == 0:
            new[0] = ours[shift].removesuffix(ours[shift].lstrip()) + new[0]
        ours[start + shift : end + shift] = new
    return "".join(ours).strip()


def _matcher(one: list[str], other: list[str]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [t.strip() for t in one], [t.strip() for t in other])
