"""Sorts the lines of a play or a screenplay into headings, cues, speech and directions."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from analysis.text.language import HAN, language, lexicon
from analysis.text.sentences import sentences

_NTH = "first|second|third|fourth|fifth"
_COUNT = rf"(?:[IVXLC]+|\d+|(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|{_NTH}))\b"
_ORDINAL = r"(?:(?:erste|zweite|dritte|\w{3,14}te)[rs]?|\d+\.)"
_FRAME = re.compile(r"(?:prologue|epilogue|induction)\.?$", re.IGNORECASE)
_ACT = re.compile(
    rf"(?:act|akt|aufzug) {_COUNT}|(?:{_ORDINAL}|{_NTH}) (?:akt|aufzug|act)\b|第.{{1,4}}幕"
    rf"|{_FRAME.pattern}",
    re.IGNORECASE,
)
_SCENE = re.compile(
    rf"(?:scene|szene) {_COUNT}|{_ORDINAL} (?:s[zc]ene|auftritt|bild)\b|第.{{1,4}}[场景]"
    r"|场景 ?[\d一二三四五六七八九十]",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"(?:(?:the |another |last |final |new |neue )?s[cz]ene|schauplatz|verwandlung|[场布]?景|地点)"
    r"[*_]{0,2}(?: ?[.:：—–][-—– *_]*| ?--+ ?| - |$)"
    r"|(?:the )?scene (?:changes|shifts|continues)\b",
    re.IGNORECASE,
)
SLUGLINE = re.compile(
    r"(?:\d{1,4}\w?\s+)?(?:INT|EXT|EST(?!\.? \d)|I/E|INNEN|AUSSEN)[./ ]|[内外]景|\.[^\W_]"
)
_TRANSITION = re.compile(
    r"[A-Z ]{1,30} TO:|FADE (?:IN|OUT|TO BLACK)[.:]?|\(?CONTINUED\)?:?|\(MORE\)"
    r"|THE END\.?|\d{1,3}\.|>.*"
)
_TITLE = r"(?i:mrs?|ms|dr|st|mme|prof|capt|sgt|lt|col|rev|\d)"
_NAME = rf"(?:{_TITLE}\. )?[^\W_][\w'’&#-]{{0,24}}(?: [\w'’&#-]{{1,24}}){{0,3}}?"
_MANNER = r"(?:,? ?(?P<manner>(?:[(\[（][^()\[\]（）]{1,200}[)\]）] ?){1,3}))?"
_ALONE = re.compile(rf"[@_*]{{0,2}}(?P<name>{_NAME}){_MANNER}[.:：]?[_*]{{0,2}}(?: ?\^)?")
# A screenplay's cue
_SHOUTED = re.compile(rf"@?(?P<name>[^\W_][\w'’#. -]{{0,40}}?){_MANNER}(?: ?\^)?")
_UNDERLINE = re.compile(r"[=-]{3,}")
_INLINE = re.compile(
    rf"[_*]{{0,2}}(?P<name>{_NAME}){_MANNER}"
    r"(?P<mark>[:.][_*]{0,2}\s|\s(?=_?[\[(])|[_*]{1,2}:\s|：|\t|  |\u3000)\s*(?P<text>\S.*)"
)
_MOVE = re.compile(
    r"(?:Re-?)?[Ee]nter,? "
    r"(?:[A-Z]|(?:an?|the|two|three|certain|several|some|below|above|from|at|in)\b)"
    r"|Exit\b|Exeunt\b|Man(?:et|ent)\b|(?:Flourish|Alarums?|Sennet|Thunder)[^.]{0,20}\. "
)
_WRAPPED = re.compile(r"[\[(（].*[\])）]\.?|_[^_]+_\.?|\[[^\]]*", re.DOTALL)
_READS = re.compile(
    r"(?i)[\[(]_?(?:s?he |er |sie )?(?:reads|reading|liest)\b[^\])]{0,40}[\])][_.:]{0,2}$"
)
_SALUTATION = re.compile(r"(?i)sir|madam|postscript(?:um)?|ps|(?:my )?dear .*")
_HAN = re.compile(f"[{HAN}]+")
_NO_NAMES = re.compile(
    r"szene|personen|exit|exeunt|enter|aside|curtain|vorhang|chapter|kapitel|part|scene|act"
    r"|end|finis|note|title|时间|地点|人物",
    re.IGNORECASE,
)
LONGEST_HEADING, LONGEST_PLACE, LONGEST_USUAL_SPEECH = 200, 80, 1200  # characters


class Kind(Enum):
    ACT = auto()
    SCENE = auto()
    SETTING = auto()  # a scene's heading with no number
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
        self.lines = [line for line in self.lines if not _UNDERLINE.fullmatch(line)]
        self.unprinted = 0
        self.is_screenplay = any(map(self._is_slugline, range(len(self.lines))))
        if self.is_screenplay and not self._has_dialogue():
            self.is_screenplay = False
        alone, inline = self._cues_alone(), self._cues_inline()
        self.is_inline = not self.is_screenplay and inline.total() > alone.total()
        self.cues = inline + alone if self.is_inline else alone
        for name in self._of_letters(inline):
            del self.cues[name]
        at = [n for n in range(1, len(self.lines)) if self._cue_at(n)]
        # With no empty lines between speeches, an empty line marks the direction above it.
        crowded = sum(bool(self.lines[n - 1]) for n in at)
        self.is_tight = not self.is_inline and 2 * crowded > len(at)

    @property
    def is_staged(self) -> bool:
        """A novel has a prologue too, and may begin a line with "Thunder" or "Exit"."""
        headings = (token for n in range(len(self.lines)) for token in self._heading(n)[:1])
        if any(not _FRAME.match(token.text) for token in headings):
            return True
        names = tuple(cue.split()[-1].lower() for cue in self.cues)
        moves = (re.findall(r"\w+", line.lower()) for line in self.lines if _is_move(line))
        return any(len(words) < 3 or any(w.startswith(names) for w in words) for words in moves)

    @property
    def narrated_share(self) -> float:
        """Of its speeches, those that quote someone and say who spoke, as a novel's chapters do."""
        speeches: list[list[str]] = []
        for number, line in enumerate(self.lines):
            speeches += [[]] if self._cue_at(number) else []
            if speeches:
                speeches[-1].append(line)
        return sum(bool(_reported().search(" ".join(s))) for s in speeches) / max(1, len(speeches))

    @property
    def cued_share(self) -> float:
        """Of its paragraphs, those that begin with a cue or are a direction."""
        filled = [n for n, line in enumerate(self.lines) if line]
        opening = [n for n in filled if not self._line(n - 1)]
        starts = opening if 8 * len(opening) > len(filled) or not self.is_inline else filled
        marked = sum(bool(self._cue_at(n)) or self.lines[n][0] in "[(（_" for n in starts)
        return marked / max(1, len(starts))

    def tokens(self) -> Iterator[Token]:
        state, number = Kind.DIRECTION, 0
        while number < len(self.lines):
            line, opens = self.lines[number], not (number and self.lines[number - 1])
            found, size = self._marked(number, opens)
            if found:
                yield from found
                if found[0].kind is not Kind.DIRECTION:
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
        if line.startswith("_") and _READS.search(self._line(number - 1) or self._line(number - 2)):
            return [], 1  # a letter in italics
        return ([Token(Kind.DIRECTION, text)], size) if opens and _is_wrapped(text) else ([], 1)

    def _heading(self, number: int) -> list[Token]:
        line = self.lines[number].strip("#*_ ")
        if not self.is_screenplay and (setting := self._setting(number)):
            return setting
        if len(line) > LONGEST_HEADING:
            return []
        if self.is_screenplay:
            name = re.sub(r"#[\w.-]+#?$|^\d+\w?\s+|\s{2,}\d+\w?$", "", line).strip(". ")
            return [Token(Kind.SCENE, name)] if self._is_slugline(number) else []
        if (act := _ACT.match(line)) and (line[0].isupper() or not line.isascii()):
            rest = line[act.end() :].strip(" .,:-—")
            if _SCENE.match(rest):
                return [Token(Kind.ACT, act[0]), Token(Kind.SCENE, rest)]
            if not rest or line.isupper() or line[act.end()] in ".:":
                return [Token(Kind.ACT, line.rstrip("."))]
        return [Token(Kind.SCENE, line)] if _SCENE.match(line) and not line[0].islower() else []

    def _setting(self, number: int) -> list[Token]:
        """Its first sentence names the scene. The rest may say who is there."""
        line = self.lines[number].strip("#*_ ")
        if line.startswith(("[", "(", "（", "【")):
            line = line[1:].strip("])）】_ ")
        if not (mark := _SETTING.match(line)) or line[0].islower():
            return []
        is_set_off = not self._line(number - 1) or mark[0].isupper() or not line.isascii()
        if not (is_set_off or re.match(r"\w+ ?[:.] ?\S", line)):  # a speech may begin a line so
            return []
        place = next(iter(sentences(line[mark.end() :])), "")
        end = mark.end() + (len(place) if len(place) <= LONGEST_PLACE else 0)
        name, rest = re.sub("[*_]", "", line[:end]).strip(" :：。—–-"), line[end:].strip()
        return [Token(Kind.SETTING, name), *([Token(Kind.DIRECTION, rest)] if rest else [])]

    def _is_slugline(self, number: int) -> bool:
        line = self.lines[number]
        is_apart = not self._line(number - 1) and not self._line(number + 1)
        is_lower = is_apart and line[:4].lower() in ("int.", "ext.")
        is_marked = SLUGLINE.match(line) and (line.isupper() or is_apart or not line.isascii())
        return bool(is_marked or is_lower) and len(line) <= LONGEST_HEADING

    def _has_dialogue(self) -> bool:
        """One line such as "EST. 1901" in a novel makes no screenplay of it."""
        first = next(n for n in range(len(self.lines)) if self._is_slugline(n))
        cues, size = self._cues_alone(), sum(map(len, self.lines))
        is_spoken = any(
            _bare(c["name"]) in cues for n in range(first, len(self.lines)) if (c := self._alone(n))
        )
        is_early = sum(map(len, self.lines[:first])) < max(1500, size // 5)
        return is_spoken and is_early and size < LONGEST_USUAL_SPEECH * cues.total()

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
        return (_SHOUTED if self.is_screenplay else _ALONE).fullmatch(line) if is_followed else None

    def _cues_alone(self) -> Counter[str]:
        found = [(n, cue) for n in range(len(self.lines)) if (cue := self._alone(n))]
        roles = {word[:5] for word in self._entering()} | {"all", "both"}
        cues = Counter[str]()
        for number, cue in found:
            name, line = _bare(cue["name"]), self.lines[number]
            is_role = name.istitle() and line == name and name.split()[-1].lower()[:5] in roles
            is_marked = line.startswith("@") or (name.istitle() and line.endswith(":"))
            if (_is_capitals(name) or is_role or is_marked) and _may_be_name(name):
                cues[name] += 1
        return cues

    def _cues_inline(self) -> Counter[str]:
        sure, likely, roles = Counter[str](), Counter[str](), self._entering()
        for cue in filter(None, map(_INLINE.fullmatch, self.lines)):
            name, is_colon = _bare(cue["name"]), ":" in cue["mark"] or "：" in cue["mark"]
            is_chinese = _HAN.fullmatch(name) and len(name) <= 5 and name[-1] not in "曰说道问"
            if not _may_be_name(name):
                continue
            if _is_capitals(name) or (is_colon and (is_chinese or name.istitle())):
                sure[name] += 1
            elif name.istitle() and "." in cue["mark"] and not _is_ordinary(name):
                likely[name] += 1
        # "Jack. Well…" may be a sentence's end. It is a cue if others are spelled so, or he enters.
        is_usual = likely.total() > sure.total() and max(likely.values()) > 1
        for name, count in likely.items() if is_usual else ():
            word = name.split()[-1].lower()
            if count > 1 or len(word) < 5 or any(role.startswith(word) for role in roles):
                sure[name] += count
        return sure

    def _of_letters(self, inline: Counter[str]) -> set[str]:
        """Where cues begin the line, a letter's greeting looks like one, as does its signature."""
        if not self.is_inline:
            return set()
        apart = (self._alone(n) for n in range(len(self.lines)) if not self._line(n + 1))
        signed = {_bare(cue["name"]) for cue in apart if cue} - inline.keys()
        roles = self._entering()
        return {
            name
            for name, count in self.cues.items()
            if count == 1
            and (name in signed or _SALUTATION.fullmatch(name))
            and name.split()[-1].lower() not in roles
        }

    def _entering(self) -> set[str]:
        lines = (line for line in self.lines if _MOVE.match(line.lstrip("[_(")))
        return set(re.findall(r"\w+", " ".join(lines).lower()))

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


def _is_move(line: str) -> bool:
    """A line that is no more than an entrance or an exit."""
    is_short = len(line) <= LONGEST_HEADING and bool(_MOVE.match(line.lstrip("[_(")))
    return is_short and re.search(r"(?i)\b(?:enter|exit|exeunt|manen?t)\b", line) is not None


@cache
def _reported() -> re.Pattern[str]:
    spaced = "|".join(
        v for code in ("en", "de") for v in lexicon("analysis.presence", code)["saying"].split()
    )
    chinese = "|".join(lexicon("analysis.presence", "zh")["saying"].split())
    return re.compile(
        rf"""[,.!?]["”“«»’'],? (?:\w+ ){{0,2}}(?:{spaced})\b|["“«»], (?:{spaced})\b"""
        rf"""|\b(?:{spaced})[,:] ["“„«»‘]|(?:{chinese})[：，][“「]"""
    )


def _may_be_name(cue: str) -> bool:
    words = cue.split()
    return not (re.fullmatch(_TITLE, cue) or any(map(_NO_NAMES.fullmatch, (words[0], words[-1]))))


def _is_capitals(name: str) -> bool:
    bare = re.sub(r" (?:and|of) ", " ", name)
    return len(bare) > 1 and bare.isupper() and len(bare.split()) <= 4


def _is_ordinary(name: str) -> bool:
    return name.lower() in {*language("en").common_words, "yes", "well", "ja", "nein", "sir"}


def _is_wrapped(text: str) -> bool:
    return _WRAPPED.fullmatch(text) is not None and not re.search(r"[\])]\s*\w", text)
