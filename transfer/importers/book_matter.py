"""Drops what a book has around its story: the title page, contents, preface, thanks and notes."""

import re
from collections.abc import Sequence

from analysis.headings import numbers_in
from analysis.prose.passages import ProsePassage
from analysis.text.language import plain

SHORT_LINE, LONGEST_TITLE_PAGE = 120, 40  # The first is in characters, the second in paragraphs.
_MATTER = re.compile(
    r"(?:the |an? )?(?:(?:author|translator|editor|transcriber|publisher)['’ ]?s? )?"
    r"(?:(?:table of )?contents|preface(?: to .*)?|foreword|afterword|dedication|copyright|colophon"
    r"|acknowledge?ments?|about the (?:author|publisher)|also by .*|(?:list of )?illustrations"
    r"|(?:foot|end)notes|glossary|imprint)|(?:author|translator|editor|transcriber)['’ ]?s? notes?"
    r"|inhalt(?:sverzeichnis)?|vorwort|nachwort|widmung|impressum|danksagung|anmerkungen"
    r"|über (?:den autor|die autorin)|目录|前言|序言|后记|致谢|版权信息|作者简介"
)
_THE_END = re.compile(r"the end|finis|ende|全文完|全书完")


def without_matter(passages: Sequence[ProsePassage]) -> list[ProsePassage]:
    """Return the story's own passages. A text without numbered chapters is kept whole."""
    names = list(map(_bare, passages))
    chapters = [n for n, each in enumerate(passages) if each.is_heading and numbers_in(each.text)]
    told = [n for n in chapters if _has_text(passages, n)]
    if not told:
        return list(passages)
    start = told[0] - (told[0] - 1 in chapters and numbers_in(names[told[0] - 1])[0][0] == "part")
    kept, is_matter = [], False
    for number, passage in enumerate(passages):
        is_outside = number < start or number > told[-1]
        is_title = passage.is_heading or not _is_told(passage)
        if (is_outside and is_title and _MATTER.fullmatch(names[number])) or (
            number > told[-1] and _THE_END.fullmatch(names[number]) and is_title
        ):
            is_matter = True
        elif passage.is_heading and (not is_outside or _has_text(passages, number)):
            is_matter = False
        kept += [] if is_matter else [number]
    front = [passages[n] for n in kept if n < start]
    is_title_page = len(front) <= LONGEST_TITLE_PAGE + 2 * len(chapters) and not any(
        map(_is_told, front)
    )
    return [passages[n] for n in kept if n >= start or not is_title_page]


def _has_text(passages: Sequence[ProsePassage], heading: int) -> bool:
    """Tell a chapter from its line in the table of contents."""
    for passage in passages[heading + 1 : heading + 5]:
        if _is_told(passage):
            return True
        if passage.is_heading and (numbers_in(passage.text) or _MATTER.fullmatch(_bare(passage))):
            return False
    return False


def _is_told(passage: ProsePassage) -> bool:
    """Tell a sentence of a story from a title, an author's name or a line of small print."""
    text = passage.text
    is_sentence = re.search(r"[.!?…。！？][\"”’'«“」*_]{0,2}$", text) and not re.search(
        r"©|ISBN|(?i:copyright|all rights|first published)|, \d{4}\.$", text
    )
    return not passage.is_heading and bool(is_sentence or len(text) > SHORT_LINE)


def _bare(passage: ProsePassage) -> str:
    return plain(passage.text).strip("#*_.:()（） ") if len(passage.text) < SHORT_LINE else ""
