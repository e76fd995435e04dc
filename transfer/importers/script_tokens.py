"""Holds the lines of a play or a screenplay, and the tokens that they are sorted into."""

import re
from enum import Enum, auto
from typing import NamedTuple

LONGEST_HEADING, LONGEST_USUAL_SPEECH = 200, 1200  # characters
_UNDERLINE = re.compile(r"[=-]{3,}")
_BLANK = " \t\xa0\u3000\f"


class Kind(Enum):
    ACT = auto()
    SCENE = auto()
    SETTING = auto()  # This is a scene's heading with no number.
    CUE = auto()
    SPEECH = auto()
    DIRECTION = auto()
    NOTE = auto()


class Token(NamedTuple):
    kind: Kind
    text: str


class Page:
    """A script's lines, without their indentation. Underlines and page breaks are empty."""

    def __init__(self, text: str) -> None:
        self.raw = text.split("\n")
        stripped = (line.strip(_BLANK) for line in self.raw)
        self.lines = ["" if _UNDERLINE.fullmatch(line) else line for line in stripped]

    def line(self, number: int) -> str:
        return self.lines[number] if 0 <= number < len(self.lines) else ""

    def opens(self, number: int) -> bool:
        """Tell whether a paragraph begins at this line."""
        return not self.line(number - 1)

    def indent(self, number: int) -> int:
        return len(self.raw[number]) - len(self.raw[number].lstrip(_BLANK))
