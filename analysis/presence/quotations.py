"""Finds what stands in quotation marks, in the styles of English, German and Chinese."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

# Each opening mark, with the marks that close it.
CLOSERS = {
    **{"“": '”"', '"': '"”', "„": '“”"', "»": "«", "«": "»", "「": "」", "『": "』"},
    **{"‘": "’'", "'": "'’", "‚": "‘’", "›": "‹"},
}
SINGLE = "‘'‚›"

_OPENING = re.compile(r"""(?:^|(?<=[\s(\[*_:：，。！？—–-]))[“"„»«「『‘'‚›](?=\s?\S)""")
_MARK = re.compile(r"""[“”"„»«「」『』‘’'‚›‹]""")
_ENDS_SPEECH = re.compile(r"[,.!?;:…，。！？—–-][_*\s]*.?$")


class Quotation(NamedTuple):
    start: int
    end: int
    is_continued: bool = False  # It goes on from the paragraph before.
    is_open: bool = False  # The paragraph ends before it does.


def openers_in(paragraphs: Sequence[str]) -> str:
    """Return the marks that open speech in a text. Others stand for a quotation in a quotation."""
    first = Counter(found[0] for text in paragraphs if (found := _OPENING.search(text)))
    singles = sum(first[mark] for mark in SINGLE)
    if singles > first.total() - singles and any(re.search("[,.!?]['’‘‹]", t) for t in paragraphs):
        return "".join(mark for mark in SINGLE if first[mark]) + '“"'
    rivals = {"«": "»", "»": "«"}
    usual = (mark for mark in CLOSERS if first[mark] >= first[rivals.get(mark, mark)])
    return "".join(mark for mark in usual if mark not in SINGLE)


def quotations(paragraphs: Sequence[str]) -> list[list[Quotation]]:
    """Return the speech in each paragraph. A word in scare quotes is no speech."""
    openers, found, carried = openers_in(paragraphs), [], ""
    for number, text in enumerate(paragraphs):
        is_reopened = bool(text) and text.lstrip("_* ")[:1] in openers
        within = "" if is_reopened else _if_closed_later(carried, paragraphs, number, openers)
        own, left_open = _scan(text, openers, within)
        if own and carried and (is_reopened or within):
            own[0] = own[0]._replace(is_continued=True)
        found.append([each for each in own if _is_speech(text, each)])
        carried = left_open
    return found


def _if_closed_later(opener: str, paragraphs: Sequence[str], number: int, openers: str) -> str:
    """German and Chinese do not reopen a long speech. A mark that was forgotten opens nothing."""
    for text in paragraphs[number : number + 12] if opener else ():
        for mark in _MARK.finditer(text):
            if mark[0] in CLOSERS[opener] and _can_close(text, mark.start()):
                return opener
            if mark[0] in openers:
                return ""
    return ""


def _scan(text: str, openers: str, opener: str) -> tuple[list[Quotation], str]:
    found, start = [], 0
    for mark in _MARK.finditer(text):
        at = mark.start()
        if opener and mark[0] in CLOSERS[opener] and _can_close(text, at):
            found.append(Quotation(start, at + 1))
            opener = ""
        elif not opener and mark[0] in openers and _can_open(text, at):
            start, opener = at, mark[0]
    return [*found, Quotation(start, len(text), is_open=True)] if opener else found, opener


def _can_open(text: str, at: int) -> bool:
    before, after = text[at - 1 : at], text[at + 1 : at + 2]
    if text[at] in SINGLE:
        is_elision = after.islower() and not text[:at].rstrip().endswith((",", ";", ":"))
        return not before.isalnum() and bool(after.strip()) and not is_elision
    return text[at] != '"' or not (before.isalnum() and before.isascii())


def _can_close(text: str, at: int) -> bool:
    before, after = text[at - 1 : at], text[at + 1 : at + 2]
    if text[at] in "’'‘":  # After a letter it is an apostrophe, unless no later mark closes.
        is_last = not re.search(r"[^\w\s]['’‘](?!\w)", text[at + 1 : at + 2000].partition(" ‘")[0])
        return not after.isalnum() and (not before.isalpha() or is_last)
    return text[at] != '"' or not (before in ("", " ") and after.isalnum())


def _is_speech(text: str, quotation: Quotation) -> bool:
    words, before = text[quotation.start : quotation.end], text[: quotation.start].rstrip()
    is_inside = before[-1:].isalnum() and before[-1] not in "说道问曰"
    if is_inside:
        return words[1:2].isupper() and len(words) > 20 and bool(_ENDS_SPEECH.search(words))
    return any(map(str.isalnum, words))
