"""Reads prose into chapters and passages, and finds its cast. The plan decides who hears what."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from django.utils.translation import gettext as _

from analysis.headings import numbers_in
from analysis.presence import notes
from analysis.prose.cast import find_cast, people_of
from analysis.prose.narrator import narrator_of
from analysis.prose.passages import ProsePassage, blocks_of
from analysis.text.language_detection import detect
from analysis.text.sentences import one_line
from core import limits
from transfer.importers.book_matter import without_matter
from transfer.manuscript import Entry, Format, Manuscript, Options
from worlds import paste_splitter

LONGEST_TITLE = 100  # characters
_FRONT_MATTER = re.compile(r"\A\s*---\n([a-z][\w-]*:.*\n(?:\w[\w-]*:.*\n|[ -].*\n){0,60}?)---\n")
_UNDERLINED = re.compile(r"^(\S.{0,100})\n={3,}$", re.MULTILINE)
_BARE_HEADING = re.compile(
    r"((?:\A|(?<=\n\n))(?:[IVXLC]{1,7}|\d{1,3})\.?"
    r"""|(?:\A|(?<=[\n.!?"”“]\n))[A-ZÄÖÜ][A-ZÄÖÜ' ]{2,30})$""",
    re.M,
)
_TABLE_RULE = re.compile(r"^\|[ :|-]+\|$", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,300})\]\([^()\s]{1,2000}\)")
_ENDS_SENTENCE = re.compile(r"[.!?…:;,。！？：，—\"”’'«“」)\]*_-]$")


def read(text: str, options: Options) -> Manuscript:
    manuscript = Manuscript(Format.PROSE)
    if front := _FRONT_MATTER.match(text):
        manuscript.skip(_("Lines of front matter, besides the title"), front[1].count("\n") - 1)
        title = re.search(r"^title:(.*)", front[1], re.MULTILINE | re.IGNORECASE)
        manuscript.title, text = title[1].strip(" \"'") if title else "", text[front.end() :]
    text, comments = notes.FOUNTAIN.subn("", text)
    manuscript.skip(_("The author's comments"), comments)
    text, rules = _TABLE_RULE.subn("", _BARE_HEADING.sub(r"# \1", text))
    manuscript.skip(_("The rules of tables"), rules)
    text, links = _LINK.subn(r"\1", _UNDERLINED.sub(r"# \1", text))
    manuscript.skip(_("The addresses of links and pictures"), links)
    manuscript.language = detect(text[len(text) // 2 :], "en").code
    everything = _passages(unicodedata.normalize("NFC", text))
    passages = without_matter(everything)
    left_out = len(everything) - len(passages)
    manuscript.skip(_("Paragraphs of front and back matter, such as a preface"), left_out)
    opening = _name(everything[0].text) if everything and everything[0].is_heading else ""
    is_chapter = bool(options.name and numbers_in(opening))
    manuscript.title = manuscript.title or ("" if is_chapter else opening) or options.name
    _add_entries(manuscript, passages)
    _add_cast(manuscript, passages, options)
    return manuscript


def _passages(text: str) -> list[ProsePassage]:
    pieces: list[paste_splitter.PastedEntry[str]] = paste_splitter.split(text, lambda name: None)
    found: list[ProsePassage] = []
    for body, _speaker, is_heading, continues in pieces:
        follows_number = bool(found and found[-1].is_heading and numbers_in(found[-1].text))
        is_bare = len(body) <= LONGEST_TITLE and not _ENDS_SENTENCE.search(body)
        is_title = follows_number and (is_bare or (body.isupper() and body[0].isalpha()))
        is_numbered = is_bare and len(body.split()) <= 3 and bool(numbers_in(body))
        found.append(ProsePassage(body, is_heading or is_title or is_numbered, continues))
    return found


def _name(heading: str) -> str:
    return one_line(heading.strip("#*-_=~·! "))[: limits.NAME - 10]


def _add_entries(manuscript: Manuscript, passages: Sequence[ProsePassage]) -> None:
    """Name each scene after its chapter. A break within a chapter begins its next scene."""
    chapter, scenes, headings = "", Counter[str](), list[Entry]()
    for body, is_heading, continues in passages:
        entry = Entry(body, is_note=is_heading, continues=continues)
        manuscript.entries.append(entry)
        if is_heading:
            headings.append(entry)
            continue
        entry.opens = bool(headings) or len(manuscript.entries) == 1
        names = [name for heading in headings if (name := _name(heading.body))]
        numbered = [n for n, name in enumerate(names) if numbers_in(name)]
        chapter = _name(" ".join(names[numbered[-1] :] if numbered else names[-1:])) or chapter
        scenes[chapter] += entry.opens
        for each in (*headings, entry):
            each.scene = (
                f"{chapter} ({scenes[chapter]})".strip() if scenes[chapter] > 1 else chapter
            )
        headings = []
    for each in headings:
        each.scene = _name(each.body) or chapter


def _add_cast(manuscript: Manuscript, passages: Sequence[ProsePassage], options: Options) -> None:
    blocks, code = blocks_of(passages), manuscript.language
    members = find_cast(blocks, code, options.encoder)
    for member in members:
        figure = manuscript.figure(member.name)
        figure.aliases, figure.gender = member.aliases, member.gender
        figure.kind = "place" if member.is_place else figure.kind
        figure.is_doubtful = member.is_doubtful
    manuscript.likely_same = {member.name: member.may_be for member in members if member.may_be}
    manuscript.narrator = narrator_of(blocks, people_of(members, options.encoder), code)
    if manuscript.narrator:
        manuscript.figure(manuscript.narrator)
