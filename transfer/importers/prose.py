"""Prose, by chapters and scenes. Nothing in it says for certain who is present."""

import re
from collections import Counter

from django.utils.translation import gettext as _

from analysis.presence import cast
from analysis.text.language import lexicon
from analysis.text.language_detection import detect
from analysis.text.sentences import one_line
from core import limits
from transfer.manuscript import Entry, Format, Manuscript, Options
from worlds import paste_splitter

LONGEST_SCENE, SHORTEST_SCENE = 14, 3  # entries
_FRONT_MATTER = re.compile(r"\A\s*---\n([a-z][\w-]*:.*\n(?:\w[\w-]*:.*\n|[ -].*\n){0,60}?)---\n")
_UNDERLINED = re.compile(r"^(\S.{0,100})\n={3,}$", re.MULTILINE)
_BARE_HEADING = re.compile(
    r"((?:\A|(?<=\n\n))(?:[IVXLC]{1,7}|\d{1,3})\.?"
    r"""|(?:\A|(?<=[\n.!?"”“]\n))[A-ZÄÖÜ][A-ZÄÖÜ' ]{2,30})$""",
    re.M,
)
_UNPRINTED = re.compile(r"<!--(?:(?!<!--).){0,5000}?-->|^\|[ :|-]+\|$", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,300})\]\([^()\s]{1,2000}\)")


def read(text: str, options: Options) -> Manuscript:
    manuscript = Manuscript(Format.PROSE)
    if front := _FRONT_MATTER.match(text):
        manuscript.skip(_("Lines of front matter, besides the title"), front[1].count("\n") - 1)
        title = re.search(r"^title:(.*)", front[1], re.MULTILINE | re.IGNORECASE)
        manuscript.title, text = title[1].strip(" \"'") if title else "", text[front.end() :]
    text, unprinted = _UNPRINTED.subn("", _BARE_HEADING.sub(r"# \1", text))
    manuscript.skip(_("Comments, and the rules of tables"), unprinted)
    text, links = _LINK.subn(r"\1", _UNDERLINED.sub(r"# \1", text))
    manuscript.skip(_("The addresses of links and pictures"), links)
    code = detect(text[len(text) // 2 :], "en").code
    _cut(manuscript, text, re.compile(lexicon("analysis.presence", code)["later"], re.I | re.X))
    opening = manuscript.entries[0].scene if manuscript.entries else ""
    manuscript.title = manuscript.title or opening or options.name
    told = "\n".join(entry.body for entry in manuscript.entries if not entry.is_note)
    for name in cast.suggest(told, code):
        manuscript.figure(name)
    return manuscript


def _cut(manuscript: Manuscript, text: str, later: re.Pattern[str]) -> None:
    chapter, parts, size = "", Counter[str](), 0
    pieces: list[paste_splitter.PastedEntry[str]] = paste_splitter.split(text, lambda name: None)
    for body, _speaker, is_heading in pieces:
        if is_heading:
            chapter = one_line(body.strip("#*-_=~· "))[: limits.NAME - 10] or chapter
            parts[chapter] += 1
            size = 0
        scene = f"{chapter} ({parts[chapter]})".strip() if parts[chapter] > 1 else chapter
        is_turn = size >= LONGEST_SCENE or (size >= SHORTEST_SCENE and later.match(body))
        opens = not is_heading and bool(size == 0 or is_turn)
        manuscript.entries.append(Entry(body, scene=scene, is_note=is_heading, opens=opens))
        size = 1 if opens else size + (not is_heading)
