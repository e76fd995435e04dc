"""A token count that holds for any common model, by erring on the high side."""

import math
import re

from core.text.language import UNSPACED

_PIECE = re.compile(
    rf"(?P<ascii>[A-Za-z]+)|(?P<digits>[0-9]+)|(?P<unspaced>[{UNSPACED}])|(?P<other>\S|\n)"
)
LETTERS_PER_TOKEN = 4
LONGEST_COMMON_WORD = 12
TOKENS_PER_CHINESE_CHARACTER = 1.5


def count_tokens(text: str) -> int:
    return math.ceil(sum(map(_cost, _PIECE.finditer(text))))


def _cost(piece: re.Match[str]) -> float:
    size = len(piece[0])
    match piece.lastgroup:
        case "ascii" if size > LONGEST_COMMON_WORD:
            return size / 2
        case "ascii":
            return max(1, (size + 1) / LETTERS_PER_TOKEN)  # with the space before it
        case "digits":
            return size
        case "unspaced":
            return TOKENS_PER_CHINESE_CHARACTER
    return max(1, len(piece[0].encode(errors="replace")) - 1)
