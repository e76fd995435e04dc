"""Sorts the lines of a play or a screenplay into headings, cues, speech and directions."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from core.text.language import HAN

_NTH = "first|second|third|fourth|fifth"
_COUNT = rf"(?:[IVXLC]+|\d+|(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|{_NTH}))\b"
_ORDINAL = r"(?:(?:erste|zweite|dritte|\w{3,14}te)[rs]?|\d+\.)"
_ACT = re.compile(
    rf"(?:act|akt|aufzug) {_COUNT}|(?:{_ORDINAL}|{_NTH}) (?:akt|aufzug|act)\b|第.{{1,4}}幕"
    r"|(?:prologue|epilogue|induction)\.?$",
    re.IGNORECASE,
)
_SCENE = re.compile(
    rf"(?:scene|szene) {_COUNT}|{_ORDINAL} (?:szene|auftritt|bild)\b|第.{{1,4}}场", re.IGNORECASE
)
SLUGLINE = re.compile(r"(?:\d{1,4}\w?\s+)?(?:INT|EXT|EST|I/E|INNEN|AUSSEN)[./ ]|[内外]景|\.[^\W_]")
_TRANSITION = re.compile(
    r"[A-Z ]{1,30} TO:|FADE (?:IN|OUT|TO BLACK)[.:]?|\(?CONTINUED\)?:?|\(MORE\)"
    r"|THE END\.?|\d{1,3}\.|>[^<]*|=+"
)
_NAME = (
    r"(?:(?i:mrs?|ms|dr|st|mme|prof|capt|\d)\. )?[^\W_][\w'’&#-]{0,24}(?: [\w'’&#-]{1,24}){0,3}?"
)
_MANNER = r"(?:,? ?(?P<manner>(?:[(\[（][^()\[\]（）]{1,200}[)\]）] ?){1,3}))?"
_ALONE = re.compile(rf"[@_*]{{0,2}}(?P<name>{_NAME}){_MANNER}[.:：]?[_*]{{0,2}}(?: ?\^)?")
_INLINE = re.compile(
    rf"[_*]{{0,2}}(?P<name>{_NAME}){_MANNER}"
    r"(?P<mark>[:.][_*]{0,2}\s|[_*]{1,2}:\s|：|\t|  |\u3000)\s*(?P<text>\S.*)"
)
_MOVE = re.compile(
    r"(?:Re-?)?[Ee]nter,? "
    r"(?:[A-Z]|(?:an?|the|two|three|certain|several|some|below|above|from|at|in)\b)"
    r"|Exit\b|Exeunt\b|Man(?:et|ent)\b|(?:Flourish|Alarums?|Sennet|Thunder)[^.]{0,20}\. "
)
_WRAPPED = re.compile(r"[\[(（].*[\])）]\.?|_[^_]+_\.?|\[[^\]]*", re.DOTALL)
_HAN = re.compile(f"[{HAN}]+")
_NO_NAMES = re.compile(
    r"exit|exeunt|enter|aside|curtain|vorhang|chapter|kapitel|part|scene|act|end|finis|note|title",
    re.I,
)
LONGEST_HEADING = 200


class Kind(Enum):
    ACT = auto()
    SCENE = auto()
    CUE = auto()
    SPEECH = auto()
    DIRECTION = auto()
    NOTE = auto()


class Token(NamedTuple):
    kind: Kind
    text: str


class Script:
    def __init__(self, text: str) -> None:
        self.lines = [line.strip(" \t\xa0\u3000\f") for line in text.split("\n")]
        self.is_screenplay = any(map(self._is_slugline, range(len(self.lines))))
        alone, inline = self._cues_alone(), self._cues_inline()
        self.is_inline = not self.is_screenplay and inline.total() > alone.total()
        self.cues = inline + alone if self.is_inline else alone
        at = [n for n in range(1, len(self.lines)) if self._cue_at(n)]
        # With no empty lines between speeches, an empty line marks the direction above it.
        self.is_tight = not self.is_inline and 2 * sum(bool(self.lines[n - 1]) for n in at) > len(
            at
        )

    def tokens(self) -> Iterator[Token]:
        state, number = Kind.DIRECTION, 0
        while number < len(self.lines):
            line, opens = self.lines[number], not (number and self.lines[number - 1])
            found, size = self._marked(number, opens)
            if found:
                yield from found
                if found[-1].kind is not Kind.DIRECTION:
                    state = Kind.SPEECH if found[0].kind is Kind.CUE else Kind.DIRECTION
            elif line:
                if opens and (self.is_screenplay or self._begins_with_name(line)):
                    state = Kind.DIRECTION
                if state is Kind.DIRECTION and not self.is_tight:
                    line, size = self._paragraph(number)
                yield Token(state, line.removeprefix("!") if self.is_screenplay else line)
            number += size

    def _marked(self, number: int, opens: bool) -> tuple[list[Token], int]:
        """What begins here if it is anything but running text, and how many lines it takes."""
        line = self.lines[number]
        if heading := self._heading(number):
            return heading, 1
        if self.is_screenplay and (_TRANSITION.fullmatch(line) or line.startswith(("#", "= "))):
            return [Token(Kind.NOTE, line)], 1
        if cue := self._cue_at(number):
            rest = " ".join(filter(None, [cue["manner"], cue.groupdict().get("text")]))
            manner = re.sub(r"^\(([^()]*)\)", r"[\1]", rest)
            return [Token(Kind.CUE, _bare(cue["name"])), Token(Kind.SPEECH, manner)], 1
        if self.is_screenplay or not line:
            return [], 1
        text, size = self._paragraph(number) if opens and not self.is_tight else (line, 1)
        ends = not self._line(number + 1) and not re.search(r"[.,;:!?—-]$", line)
        if _MOVE.match(text.lstrip("_")) or (self.is_tight and ends):
            return [Token(Kind.DIRECTION, text)], size
        return ([Token(Kind.DIRECTION, text)], size) if opens and _is_wrapped(text) else ([], 1)

    def _heading(self, number: int) -> list[Token]:
        line = self.lines[number].strip("#*_ ")
        if len(line) > LONGEST_HEADING:
            return []
        if self.is_screenplay:
            name = re.sub(r"#[\w.-]+$", "", line).strip(". ")
            return [Token(Kind.SCENE, name)] if self._is_slugline(number) else []
        if (act := _ACT.match(line)) and (line[0].isupper() or not line.isascii()):
            rest = line[act.end() :].strip(" .,:-—")
            if _SCENE.match(rest):
                return [Token(Kind.ACT, act[0]), Token(Kind.SCENE, rest)]
            if not rest or line.isupper() or line[act.end()] in ".:":
                return [Token(Kind.ACT, line.rstrip("."))]
        return [Token(Kind.SCENE, line)] if _SCENE.match(line) and not line[0].islower() else []

    def _is_slugline(self, number: int) -> bool:
        line = self.lines[number]
        is_apart = not self._line(number - 1) and not self._line(number + 1)
        is_lower = is_apart and line[:4].lower() in ("int.", "ext.")
        is_marked = SLUGLINE.match(line) and (line.isupper() or is_apart or not line.isascii())
        return bool(is_marked or is_lower) and len(line) <= LONGEST_HEADING

    def _cue_at(self, number: int) -> re.Match[str] | None:
        line = self.lines[number]
        if (alone := self._alone(number)) and _bare(alone["name"]) in self.cues:
            return alone
        if self.is_screenplay:
            return None
        inline = _INLINE.fullmatch(line)
        is_cue = inline and _bare(inline["name"]) in self.cues
        return (
            inline if inline and is_cue and (self.is_inline or inline["name"].isupper()) else None
        )

    def _alone(self, number: int) -> re.Match[str] | None:
        line = self.lines[number]
        if not line or len(line) > 260 or _MOVE.match(line) or self._heading(number):
            return None
        if self.is_screenplay and (self._line(number - 1) or _TRANSITION.fullmatch(line)):
            return None
        is_followed = self._line(number + 1) or (
            line.isupper() and not self.is_screenplay and line[-1] in ".:"
        )
        return _ALONE.fullmatch(line) if is_followed else None

    def _cues_alone(self) -> Counter[str]:
        found = [(n, cue) for n in range(len(self.lines)) if (cue := self._alone(n))]
        entering = " ".join(line for line in self.lines if _MOVE.match(line.lstrip("[_"))).lower()
        roles = {word[:5] for word in re.findall(r"\w+", entering)} | {"all", "both"}
        cues = Counter[str]()
        for number, cue in found:
            name, line = _bare(cue["name"]), self.lines[number]
            is_role = name.istitle() and line == name and name.split()[-1].lower()[:5] in roles
            is_marked = line.startswith("@") or (name.istitle() and line.endswith(":"))
            if (_is_capitals(name) or is_role or is_marked) and not _NO_NAMES.fullmatch(
                name.split()[0]
            ):
                cues[name] += 1
        return cues

    def _cues_inline(self) -> Counter[str]:
        counts, needed = Counter[str](), {}
        for cue in filter(None, map(_INLINE.fullmatch, self.lines)):
            name, is_colon = _bare(cue["name"]), ":" in cue["mark"] or "：" in cue["mark"]
            is_chinese = _HAN.fullmatch(name) and len(name) <= 5 and name[-1] not in "曰说道问"
            if _NO_NAMES.fullmatch(name.split()[0]) or name.isdigit():
                continue
            if (
                _is_capitals(name)
                or is_chinese
                or (name.istitle() and (is_colon or "." in cue["mark"]))
            ):
                counts[name] += 1
                needed[name] = 1 if _is_capitals(name) or is_colon else 3
        titles = ("Mr", "Mrs", "Dr", "St", "Yes", "No")
        return Counter({n: c for n, c in counts.items() if c >= needed[n] and n not in titles})

    def _begins_with_name(self, line: str) -> bool:
        """As a direction with no brackets does."""
        return not self.is_tight and line.split()[0].rstrip(",") in self.cues and len(line) > 4

    def _paragraph(self, start: int) -> tuple[str, int]:
        end = start + 1
        while (
            self._line(end) and end - start < 60 and not (self._cue_at(end) or self._heading(end))
        ):
            end += 1
        return " ".join(self.lines[start:end]), end - start

    def _line(self, number: int) -> str:
        return self.lines[number] if 0 <= number < len(self.lines) else ""


def _bare(name: str) -> str:
    return name.strip("._*") or name


def _is_capitals(name: str) -> bool:
    words = [word for word in name.split() if word not in ("and", "of")]
    return (
        bool(words)
        and all(word.isupper() or word.isdigit() or word == "&" for word in words)
        and name.upper() != name.lower()
        and len(name) > 1
    )


def _is_wrapped(text: str) -> bool:
    return _WRAPPED.fullmatch(text) is not None and not re.search(r"[\])]\s*\w", text)
