"""Finds the lines of a play that name a speaker, by the layout that most of them share."""

import re
from collections import Counter
from collections.abc import Collection
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from analysis.text.language import HAN, language
from transfer.importers.script_directions import is_exit, is_move, leading_manner
from transfer.importers.script_tokens import Page

FULL_LINE = 45  # A line of this many characters may have been wrapped.
_TITLE = r"(?:(?i:mrs?|ms|dr|st|mme|mlle|prof|capt|sgt|lt|col|rev|hon|\d)|[B-HJ-NP-Zv])"
_ONE = rf"(?:{_TITLE}\. )?[^\W_][\w'’&#-]{{0,24}}(?: [\w'’&#-]{{1,24}}){{0,3}}?"
_OTHER = rf" ?/ ?{_ONE}|, [A-Z]{{2,24}}(?: (?:[A-Z]{{2,24}}|and)){{0,2}}"
_NAME = rf"[@_*]{{0,2}}(?P<name>{_ONE}(?:{_OTHER}){{0,3}})"
MANNER = r"(?:,? ?_?(?P<manner>(?:[(\[（][^()\[\]（）]{1,200}[)\]）] ?){1,3})_?)?"
_ALONE = re.compile(rf"{_NAME}\*{{0,2}}{MANNER}(?P<mark>[.:：]?)[_*]{{0,2}}(?: ?\^)?")
_INLINE = re.compile(
    rf"{_NAME}\*{{0,2}}{MANNER}"
    r"(?P<mark>[:.][_*]{0,2}\s|\.?(?:--|—)|,?\s(?=_?[\[(])|[_*]{1,2}:\s|：|\t|  |\u3000)"
    r"\s*(?P<text>\S.*)"
)
_CAPITALS = rf"(?P<name>(?:{_TITLE}\. )?[A-Z][A-Z'’-]+(?:/? [A-Z][A-Z'’-]+){{0,3}})"
_UNMARKED = re.compile(rf"{_CAPITALS} (?P<text>[A-Z\"'“‘’—].*)")
_WITH_MANNER = re.compile(rf"{_NAME}(?P<text> ?,.*| (?:sings|reads)\b.*)")
_BRACKETS = re.compile(r"\[[^\[\]]{1,2000}\]|\([^()]{1,1000}\)")
_RANKS = {"Capt": "captain", "Col": "colonel", "Prof": "professor"}
_SALUTATION = re.compile(r"(?i)sir|madam|postscript(?:um)?|ps|(?:my )?dear .*")
_HAN = re.compile(f"[{HAN}]+")
_NO_NAMES = re.compile(
    r"szene|personen|exit|exeunt|enter|aside|curtain|vorhang|chapter|kapitel|part|scene|act"
    r"|end|finis|note|title|characters|personae|contents|时间|地点|人物",
    re.IGNORECASE,
)
LABEL = re.compile(
    r"(?i)[_*]{0,2}(?:time|place|setting|period|at rise|zeit|ort)[_*]{0,2}(?::|\.?—|\.?--)"
)


class Form(Enum):
    ALONE = auto()  # The speech begins on the next line.
    APART = auto()  # The speech begins after an empty line.
    INLINE = auto()
    UNMARKED = auto()  # One space is all that parts the name from the speech.
    WITH_MANNER = auto()  # The cue reads like "MIRA, aside".


class Cue(NamedTuple):
    name: str
    form: Form
    mark: str = ""
    text: str = ""  # This is the rest of the line, with any manner in brackets.


def find_cues(page: Page, headings: Collection[int]) -> dict[int, Cue]:
    """Return the cues by their line numbers."""
    found = {
        number: cue
        for number, line in enumerate(page.lines)
        if line and number not in headings and (cue := _candidate(page, number))
    }
    return _Layout(page, found, headings).cues() if found else {}


def may_be_name(cue: str) -> bool:
    words = cue.split()
    return not (re.fullmatch(_TITLE, cue) or any(map(_NO_NAMES.fullmatch, (words[0], words[-1]))))


def is_capitals(name: str) -> bool:
    bare = re.sub(r" (?:and|of|und) |\bMa?c(?=[A-Z])|(?<=\d)(?:st|nd|rd|th)\b", " ", name)
    return len(bare) > 1 and bare.isupper() and len(bare.split()) <= 5


def _is_title(name: str) -> bool:
    return re.sub(r"^v\. | (?:and|of|the|de|von) |['’]s\b|\bMa?c(?=[A-Z])", " ", name).istitle()


def _candidate(page: Page, number: int) -> Cue | None:
    line = page.lines[number]
    if is_move(line) or LABEL.match(line):
        return None
    cue = _alone(page, number) or _inline(line) or _with_manner(page, number)
    if not cue and (found := _UNMARKED.fullmatch(line)):
        cue = Cue(found["name"], Form.UNMARKED, text=found["text"])
    return cue if cue and (may_be_name(cue.name) or cue.name in _RANKS) else None


def _name_in(found: re.Match[str] | None) -> str:
    name = found["name"].strip("._*") if found else ""
    return name if is_capitals(name) or _is_title(name) or _HAN.fullmatch(name) else ""


def _alone(page: Page, number: int) -> Cue | None:
    line = page.lines[number]
    found = _ALONE.fullmatch(line) if len(line) <= 260 else None
    if not found or not (name := _name_in(found)):
        return None
    form = Form.ALONE if page.line(number + 1) else Form.APART
    mark = "@" if found[0].startswith("@") else found["mark"]
    return Cue(name, form, mark, _squared(found["manner"]))


def _inline(line: str) -> Cue | None:
    found = _INLINE.fullmatch(line)
    if not found or not (name := _name_in(found)):
        return None
    if found["mark"].isspace() and re.match(r"[\[(][^\])]*[\])],? [a-z]+s\b", found["text"]):
        return None  # "Mira (who has been sitting) rises" is a direction.
    text = f"{_squared(found['manner'])} {found['text']}".strip()
    return Cue(name, Form.INLINE, found["mark"], _squared(text))


def _with_manner(page: Page, number: int) -> Cue | None:
    found = _WITH_MANNER.fullmatch(page.lines[number])
    if not found or not (name := _name_in(found)):
        return None
    manner, speech = leading_manner(found["text"])
    first = (speech or page.line(number + 1))[:1]
    is_cue = manner and first and not first.islower() and not is_exit(f"{name} {manner}")
    return Cue(name, Form.WITH_MANNER, text=f"[{manner}] {speech}") if is_cue else None


def _squared(manner: str | None) -> str:
    return re.sub(r"^\(([^()]*)\)", r"[\1]", manner or "")


class _Layout:
    """Decides which of the lines that look like cues are cues."""

    def __init__(self, page: Page, found: dict[int, Cue], headings: Collection[int]) -> None:
        self.page, self.headings = page, headings
        text = "\n".join(page.lines)
        enclosed = _enclosed_lines(text)
        self.found = {n: cue for n, cue in found.items() if n not in enclosed}
        self.counts = Counter(cue.name for cue in self.found.values())
        self.has_repeats = len(self.counts) < len(self.found)
        self.entering = _words(" ".join(_entrances(page)))
        self.directed = self.entering | _words(" ".join(_BRACKETS.findall(text)))
        self.lower_case = set(re.findall(r"\b[a-z]+\b", text))
        # A list of the cast names each part once, so the parts that recur say more.
        styles = Counter[tuple[Form, bool]]()
        for number, cue in self.found.items():
            weight = (1 + 2 * (self.counts[cue.name] > 1)) * (1 + page.opens(number))
            styles[cue.form, _is_title(cue.name)] += weight if self._is_plain(cue) else 0
        self.form, self.is_titled = max(styles, key=styles.__getitem__, default=(Form.ALONE, False))
        usual = [n for n, cue in self.found.items() if self._is_usual(cue) and self._is_plain(cue)]
        self.is_spaced = 3 * sum(map(self._opens, usual)) >= 2 * len(usual)
        indents = Counter(map(page.indent, usual))
        self.indent = max(indents, key=indents.__getitem__, default=0)
        self.is_indented = self.indent > 0 and 10 * indents[self.indent] > 7 * len(usual)

    def cues(self) -> dict[int, Cue]:
        placed = {n: cue for n, cue in self.found.items() if not self._is_run_on(n, cue)}
        counts = Counter(cue.name for cue in placed.values())
        names = {c.name for n, c in placed.items() if self._names_speaker(n, c, counts[c.name])}
        return {n: cue for n, cue in placed.items() if cue.name in names and self._fits(n, cue)}

    def _is_plain(self, cue: Cue) -> bool:
        """Tell whether a cue is evidence of the layout, and not a word that ends a sentence."""
        if cue.form is Form.WITH_MANNER or self._is_word(cue.name):
            return False
        is_loose = cue.form is Form.APART or cue.mark in (" ", ", ")
        return is_capitals(cue.name) or not is_loose

    def _is_word(self, name: str) -> bool:
        """Tell whether a name is only a common word, as in "Well. I never"."""
        is_recurring = self.counts[name] > 2 and name.lower() not in self.lower_case
        return name.lower() in _ordinary() and not (is_recurring or self._enters(name))

    def _is_usual(self, cue: Cue) -> bool:
        return (cue.form, _is_title(cue.name)) == (self.form, self.is_titled)

    def _opens(self, number: int) -> bool:
        above = self.page.line(number - 1)
        return not above or number - 1 in self.headings or above.endswith(("]", "]_"))

    def _is_run_on(self, number: int, cue: Cue) -> bool:
        """Tell whether a name begins its line only because the line above was wrapped."""
        above = self.page.line(number - 1)
        if above and self.is_indented and self.is_titled and _is_title(cue.name):
            return self.page.indent(number) != self.indent
        if self._opens(number):
            return False
        is_full = len(above) >= FULL_LINE
        is_unfinished = above[-1].isalpha() or above[-1] == ","
        if not _is_title(cue.name):
            is_marked = cue.form is Form.INLINE and "." not in cue.mark
            return self.is_spaced and is_full and is_unfinished and not is_marked
        if (first := self.found.get(number - 1)) and first.form is Form.ALONE is self.form:
            return True  # These are the first words of a speech.
        if self.is_spaced:
            is_stray = cue.form is Form.ALONE and self.counts[cue.name] == 1
            return is_full or is_stray or (is_unfinished and not is_move(above))
        return is_full and is_unfinished and "." in cue.mark and not is_move(above)

    def _names_speaker(self, number: int, cue: Cue, count: int) -> bool:
        """Tell whether this line is evidence enough that the name is a speaker's."""
        if _SALUTATION.fullmatch(cue.name) and count == 1 and not self._enters(cue.name):
            return False
        if cue.name in _RANKS:  # It is a cue of its own only if a captain enters.
            return self.is_titled and _RANKS[cue.name] in self.entering
        if cue.mark == "@":
            return True
        if _HAN.fullmatch(cue.name):
            is_colon = ":" in cue.mark or "：" in cue.mark
            is_marked = is_colon or (self._is_usual(cue) and count > 1)
            return is_marked and len(cue.name) <= 5 and cue.name[-1] not in "曰说道问"
        if is_capitals(cue.name):
            return self._is_sure_in_capitals(number, cue, count)
        return not self._is_word(cue.name) and self._is_sure_in_title(number, cue, count)

    def _is_sure_in_capitals(self, number: int, cue: Cue, count: int) -> bool:
        if cue.form is Form.APART:  # A letter's signature and a title look the same.
            is_known = count > 1 or self._enters(cue.name)
            return self.form is Form.APART and (is_known or bool(cue.mark))
        if cue.form is Form.UNMARKED:
            return self.form is Form.UNMARKED
        if cue.form is Form.INLINE and self.form is Form.ALONE:
            return cue.mark in ("  ", "\t") or self._opens(number) or self._enters(cue.name)
        return not self.is_titled or count > 1 or self._opens(number)

    def _is_sure_in_title(self, number: int, cue: Cue, count: int) -> bool:
        if not self.is_titled:
            is_styled = count == 1 and not self._enters(cue.name.split()[0])
            if (cue.name.split()[-1] if is_styled else cue.name).upper() in self.counts:
                return False
            if cue.form is Form.ALONE:  # Some editions set only the minor parts so.
                is_placed = self._opens(number) or not (self.is_spaced or cue.mark)
                return self._enters(cue.name) and is_placed
            return ":" in cue.mark and self.form is Form.INLINE and self._opens(number)
        if cue.form is not self.form:
            return self._opens(number) and self._enters(cue.name) and cue.form is not Form.APART
        if cue.form is Form.INLINE and cue.mark in (" ", ", "):  # A bracket follows the name.
            is_known = self._enters(cue.name) or self.page.lines[number][0] in "_*"
            return self._opens(number) and (is_known or count > 1 or "." in cue.name)
        if count > 1 or ":" in cue.mark or self._enters(cue.name):
            return True
        word = cue.name.split()[-1].lower()
        is_place = self._follows_heading(number) and re.match(r"(?:An?|The) ", cue.text)
        is_name = word not in self.lower_case or word in self.directed or self.is_indented
        return is_name and not is_place and self.has_repeats

    def _fits(self, number: int, cue: Cue) -> bool:
        """Tell whether a known speaker's name is a cue on this line."""
        if cue.form is Form.UNMARKED:
            return self.form is Form.UNMARKED
        if is_capitals(cue.name):
            return cue.form is not Form.APART or bool(cue.mark) or self.form is Form.APART
        if cue.form is Form.WITH_MANNER:
            return self._opens(number) and bool(re.match(r"\[(?:aside|to |within)", cue.text))
        return cue.form is self.form or (self._opens(number) and cue.form is not Form.APART)

    def _enters(self, name: str) -> bool:
        word = name.split()[-1].lower()
        return word[:5] in self.entering or word in ("all", "both")

    def _follows_heading(self, number: int) -> bool:
        return number - 1 in self.headings or number - 2 in self.headings


@cache
def _ordinary() -> set[str]:
    return {*language("en").common_words, "yes", "well", "ja", "nein"} - {"all", "both", "will"}


def _words(text: str) -> set[str]:
    """Return the words of a text, and their beginnings, which a cue may be cut down to."""
    words = set(re.findall(r"\w+", text.lower()))
    return words | {word[:size] for word in words for size in (2, 3, 4, 5)}


def _entrances(page: Page) -> list[str]:
    """Return the entrances and exits, each with the line that it may be wrapped to."""
    return [
        f"{line} {page.line(number + 1)}" if len(line) >= FULL_LINE else line
        for number, line in enumerate(page.lines)
        if is_move(line) or re.search(r"\b(?:enters|comes in)\b", line)
    ]


def _enclosed_lines(text: str) -> set[int]:
    """Return the lines that begin within a pair of brackets."""
    enclosed, number, position = set[int](), 0, 0
    for found in _BRACKETS.finditer(text):
        number += text.count("\n", position, found.start())
        position = found.start()
        if "\n\n" not in found[0]:
            enclosed.update(range(number + 1, number + 1 + found[0].count("\n")))
    return enclosed
