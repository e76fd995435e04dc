"""Sorts the lines of a screenplay, in Fountain or as it is printed, into tokens."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from transfer.importers.script_cues import MANNER, is_capitals, may_be_name
from transfer.importers.script_tokens import (
    LONGEST_HEADING,
    LONGEST_USUAL_SPEECH,
    Kind,
    Page,
    Token,
)

ENDINGS = (".fountain", ".spmd")
SLUGLINE = re.compile(
    r"(?:\d{1,4}\w?\s+)?(?:INT|EXT|EST(?!\.? \d)|I/E|INNEN|AUSSEN)[./ ]|[内外]景|\.[^\W_]"
)
_LOWER_SLUGLINE = re.compile(r"(?i)(?:int|ext)[./]|i/e[. ]|(?:int|ext) .* - ")
_TRANSITION = re.compile(
    r"[A-Z ]{1,30} TO(?::| BLACK\.?)|FADE (?:IN|OUT)[.:]?|\(?CONTINUED\)?:?|\(MORE\)"
    r"|(?:> ?)?[*_]*THE END\.?[*_]*(?: ?<)?|\d{1,3}\.|>.*(?<!<)|#.*|=.*"
)
_SHOT = re.compile(
    r"(?:CLOSE|ANGLE|WIDE|BACK) (?:ON|UP|TO|SHOT)\b|(?:INSERT|INTERCUT|MONTAGE|FLASHBACK|SUPER)\b"
    r"|SERIES OF|.*\b(?:LATER|POV)$|.* - "
)
_CUE = re.compile(rf"@?(?P<name>[^\W_][\w'’#.,/& -]{{0,50}}?){MANNER}(?: ?\^)?")
_TITLE_KEY = re.compile(r"(?i)(?:title|credit|authors?|source|draft date|contact|copyright):")
_NOTE = r"(?:/\*(?:(?!/\*|\*/).)*+\*/|\[\[(?:(?!\[\[|\]\](?!\])).)*+\]\])"
_OWN_LINE = re.compile(rf"^[ \t]*+{_NOTE}[ \t]*+(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_ANYWHERE = re.compile(rf" ?{_NOTE}", re.DOTALL)
_EMPHASIS = re.compile(r"(?<![\\\w*])(\*{1,3}|_)(?=\S)([^*_]{1,400})(?<=[^\s\\])\1(?![^\W_])")


def without_notes(text: str, *, within_lines: bool = True) -> tuple[str, int]:
    """Remove notes and boneyard, and count them. One that has its own line leaves no empty one."""
    text, own = _OWN_LINE.subn("", text)
    text, others = _ANYWHERE.subn("", text) if within_lines else (text, 0)
    return text, own + others


class Screenplay:
    def __init__(self, text: str) -> None:
        self.page = Page(text)
        self.sluglines = {n for n, line in enumerate(self.page.lines) if line and self._is_slug(n)}

    @cached_property
    def cues(self) -> Counter[str]:
        return Counter(cue["name"] for cue in self._cue_lines.values())

    @property
    def is_evident(self) -> bool:
        """Tell whether it has scenes with dialogue. A novel may have a line such as "EST. 1901"."""
        if not self.sluglines:
            return False
        first, lines = min(self.sluglines), self.page.lines
        size = sum(map(len, lines))
        is_spoken = any(number > first for number in self._cue_lines)
        is_early = sum(map(len, lines[:first])) < max(1500, size // 5)
        return is_spoken and is_early and size < LONGEST_USUAL_SPEECH * self.cues.total()

    def tokens(self) -> Iterator[Token]:
        kind, action = Kind.DIRECTION, list[str]()
        for number, line in enumerate([*self.page.lines, ""]):
            marked = self._marked(number, kind) if line else []
            if action and (marked or not line):
                yield Token(Kind.DIRECTION, " ".join(action))
                action = []
            if marked:
                yield from marked
                is_title_page = kind is Kind.NOTE or (not number and _TITLE_KEY.match(line))
                kind = Kind.SPEECH if marked[0].kind is Kind.CUE else Kind.DIRECTION
                kind = Kind.NOTE if is_title_page else kind
            elif not line:
                kind = kind if kind is Kind.SPEECH and self._is_held(number) else Kind.DIRECTION
            elif kind is Kind.SPEECH and not line.startswith("!"):
                yield Token(kind, _printed(line))
            else:
                kind = Kind.DIRECTION
                action.append(_printed(line.removeprefix("!").strip("<> ")))

    def _marked(self, number: int, kind: Kind) -> list[Token]:
        """Return the tokens of a line that is neither dialogue nor action."""
        line = self.page.lines[number]
        if number in self.sluglines:
            name = re.sub(r"#[\w.-]+#?$|^\d+\w?\s+|\s{2,}\d+\w?$", "", line.strip("*_"))
            return [Token(Kind.SCENE, name.strip(". "))]
        if cue := self._cue_lines.get(number):
            return [
                Token(Kind.CUE, cue["name"].rstrip(". ")),
                Token(Kind.SPEECH, cue["manner"] or ""),
            ]
        is_title_page = kind is Kind.NOTE or (not number and _TITLE_KEY.match(line))
        is_said = kind is Kind.SPEECH and re.match(r"#\w|\d", line)
        if is_title_page or (_TRANSITION.fullmatch(line) and not is_said):
            return [Token(Kind.NOTE, line)]
        return []

    def _is_held(self, number: int) -> bool:
        """Tell whether an empty line has the two spaces that keep a speech going."""
        return self.page.raw[number : number + 1] == ["  "]

    def _is_slug(self, number: int) -> bool:
        line, page = self.page.lines[number].strip("*_"), self.page
        is_apart = page.opens(number) and not page.line(number + 1)
        is_marked = SLUGLINE.match(line) and (line.isupper() or is_apart or not line.isascii())
        is_lower = is_apart and _LOWER_SLUGLINE.match(line)
        return bool(is_marked or is_lower) and len(line) <= LONGEST_HEADING

    @cached_property
    def _cue_lines(self) -> dict[int, re.Match[str]]:
        page = self.page
        opening = (n for n, line in enumerate(page.lines) if line and page.opens(n))
        return {n: cue for n in opening if n not in self.sluglines and (cue := self._cue(n))}

    def _cue(self, number: int) -> re.Match[str] | None:
        line = self.page.lines[number].strip("*_")
        if not self.page.line(number + 1) or len(line) > 260 or not (cue := _CUE.fullmatch(line)):
            return None
        if line.startswith("@"):
            return cue
        name = cue["name"]
        is_action = _TRANSITION.fullmatch(line) or _SHOT.match(name) or name.endswith(",")
        is_chinese = re.fullmatch(r"[一-鿿]{2,4}", name)
        return (
            cue
            if (is_capitals(name) or is_chinese) and may_be_name(name) and not is_action
            else None
        )


def _printed(line: str) -> str:
    """Remove the marks of lyrics and emphasis."""
    for _ in range(2):  # Italics may stand within an underlined passage.
        line = _EMPHASIS.sub(r"\2", line)
    return re.sub(r"\\([*_])", r"\1", line.removeprefix("~").lstrip())
