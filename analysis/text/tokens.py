"""A token count that holds for any common model, by erring on the high side."""

import math
import re
from bisect import bisect_right
from functools import lru_cache

from analysis.text.language import UNSPACED

_WORD, _CHINESE = re.compile("[A-Za-z]+"), re.compile(f"[{UNSPACED}]")
_SIGN = re.compile(rf"[^A-Za-z{UNSPACED}\s]|\n")  # A digit counts as a sign too.

LETTERS_PER_TOKEN = 4
LONGEST_COMMON_WORD = 12
TOKENS_PER_CHINESE_CHARACTER = 1.5


def count_tokens(text: str) -> int:
    words = sum(map(_cost_of_word, map(len, _WORD.findall(text))))
    chinese = TOKENS_PER_CHINESE_CHARACTER * len(_CHINESE.findall(text))
    signs = sum(max(1, len(sign.encode(errors="replace")) - 1) for sign in _SIGN.findall(text))
    return math.ceil(words + chinese + signs)


def within_tokens(text: str, most: int) -> str:
    """Return as much of a text's start as has at most so many tokens."""
    if count_tokens(text) <= most:
        return text
    end = bisect_right(range(len(text)), most - 2, key=lambda size: count_tokens(text[:size]))
    return text[: max(0, end - 1)].rstrip() + "…"


@lru_cache(maxsize=64)
def _cost_of_word(size: int) -> float:
    if size > LONGEST_COMMON_WORD:
        return size / 2
    return max(1, (size + 1) / LETTERS_PER_TOKEN)  # The space before it counts too.
