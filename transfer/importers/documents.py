"""Lays out the paragraphs of a Word document or an e-book as prose, a play or a screenplay."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from analysis.text.sentences import one_line

LONGEST_CUE = 60  # This counts characters, with a manner such as "(whispering)".
LONGEST_SPEECH = 2000  # More characters than this without a cue are narration.
CUED = 0.2  # Unmarked names in capitals are cues if this share of all paragraphs are such names.
_SLUGLINE = re.compile(
    r"(?:\d{1,4}\w?\s+)?(?:INT|EXT|I/E|INNEN|AUSSEN)[./ ]|[内外]景", re.IGNORECASE
)
_NUMBERED = re.compile(r"(?:\S+ )?(?:act|akt|aufzug|s[cz]ene|auftritt)\b|第", re.IGNORECASE)
_TRANSITION = re.compile(r".* TO:|FADE .*|THE END\.?|\(.*")
_MANNER = re.compile(r"[(（][^()（）]*[)）]")
_CUE = re.compile(r"(?P<name>[^(\[（]*)(?P<manner>.*)")


class Role(Enum):
    TEXT = auto()
    HEADING = auto()
    SCENE = auto()
    CUE = auto()
    MANNER = auto()
    SPEECH = auto()
    DIRECTION = auto()
    TRANSITION = auto()


# These are the names of Word styles, HTML classes and epub types, as their letters alone.
_ROLE_NAMES = {
    Role.SCENE: "sceneheading sceneheader slugline slug szenenüberschrift 场景标题",
    Role.CUE: "character charactername charactercue charname speaker persona figur sprecher 角色",
    Role.MANNER: "parenthetical parenthesis wryly",
    Role.SPEECH: "dialogue dialog speech 对白 台词",
    Role.DIRECTION: "action shot stagedirection stagedirections stagedir direction scenedesc "
    "scenedescription regieanweisung handlung 动作",
    Role.TRANSITION: "transition übergang",
}
_ROLES = {name: role for role, names in _ROLE_NAMES.items() for name in names.split()}


class Block(NamedTuple):
    role: Role
    text: str
    level: int = 1  # Only a heading has a level.


Row = list[list[Block]]  # A table's row holds the paragraphs of each cell.


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    skipped: Counter[str] = field(default_factory=Counter)  # The key is the reason.


class Layout(NamedTuple):
    text: str
    is_play: bool


def role_named(style: str) -> Role | None:
    """Return the role that a style such as "Scene Heading" or "z3998:persona" stands for."""
    letters = re.sub(r"[\W\d_]", "", style.rpartition(":")[2].lower())
    return _ROLES.get(re.sub("^(?:screenplay|script|play|sp(?!e))", "", letters))


def table_blocks(rows: Sequence[Row]) -> list[Block]:
    """Return a table's paragraphs. A column of recurring names beside texts is a dialogue."""
    names = Counter(filter(None, map(_speaker_of, rows)))
    is_dialogue = 2 * names.total() >= len(rows) and 1 < len(names) < names.total()
    blocks = []
    for row in rows:
        own = [block for cell in row for block in cell if block.text]
        if is_dialogue and _speaker_of(row):
            own = [own[0]._replace(role=Role.CUE), *(_as(Role.SPEECH, b) for b in own[1:])]
        elif is_dialogue and len(own) == 1 and not _NUMBERED.match(own[0].text):
            own = [_as(Role.DIRECTION, own[0])]
        blocks += own
    return blocks


def lay_out(document: Document) -> Layout:
    """Write a document as the plain text that the readers of plays and prose understand."""
    blocks = [
        b._replace(role=Role.TEXT) if b.role is Role.CUE and len(b.text) > LONGEST_CUE else b
        for b in document.blocks
    ]
    if not any(block.role is Role.CUE and block.text for block in blocks):
        blocks = list(_with_cues(blocks))
    blocks = list(_with_speeches(block for block in blocks if block.text))
    is_play = _is_play(blocks)
    if not is_play:
        paragraphs = _as_prose(blocks)
    elif any(_is_slugline(block) for block in blocks):
        paragraphs = _as_screenplay(blocks)
    else:
        paragraphs = _as_play(blocks)
    return Layout("".join(paragraphs).strip(), is_play)


def _is_play(blocks: Sequence[Block]) -> bool:
    """Tell a play from a novel that has one passage in the form of a play."""
    runs = groupby(blocks, lambda block: block.role in (Role.TEXT, Role.HEADING))
    sizes = [(is_plain, sum(len(block.text) for block in run)) for is_plain, run in runs]
    narrated = sum(size for is_plain, size in sizes if is_plain and size > LONGEST_SPEECH)
    cues = sum(block.role is Role.CUE for block in blocks)
    return cues > 1 and 2 * narrated < sum(size for _is_plain, size in sizes)


def _as(role: Role, block: Block) -> Block:
    return block._replace(role=role) if block.role is Role.TEXT else block


def _speaker_of(row: Row) -> str:
    texts = [" ".join(block.text for block in cell).strip() for cell in row]
    return _name_in(texts[0]) if len(texts) == 2 and texts[1] else ""


def _name_in(text: str) -> str:
    """Return the name in what may be a cue, or nothing if the text cannot be one."""
    found = _CUE.fullmatch(text) if len(text) <= LONGEST_CUE else None
    name = found["name"].strip(" .,:：") if found else ""
    is_name = name[:1].isalpha() and len(name.split()) <= 4 and not re.search("[!?,。！？]", name)
    return name if is_name else ""


def _is_slugline(block: Block) -> bool:
    return bool(_SLUGLINE.match(block.text)) and (block.role is Role.SCENE or block.text.isupper())


def _is_bare_cue(block: Block) -> bool:
    if block.role is not Role.TEXT or not _name_in(text := block.text).isupper():
        return False
    return not (_SLUGLINE.match(text) or _NUMBERED.match(text) or _TRANSITION.fullmatch(text))


def _with_cues(blocks: Sequence[Block]) -> Iterator[Block]:
    """Find the cues of a script without styles, where each is a paragraph in capitals."""
    at = {number for number, block in enumerate(blocks) if _is_bare_cue(block)}
    names = {_name_in(blocks[number].text) for number in at}
    if not 1 < len(names) < len(at) or len(at) < CUED * sum(bool(b.text) for b in blocks):
        yield from blocks
        return
    # Where empty paragraphs set speeches apart, each line of a speech may be a paragraph.
    is_spaced = 2 * sum(not blocks[number - 1].text for number in at) > len(at)
    is_speaking = False
    for number, block in enumerate(blocks):
        if number in at:
            block = _as(Role.CUE, block)
        elif is_speaking:
            block = _as(Role.MANNER if _MANNER.fullmatch(block.text) else Role.SPEECH, block)
        is_speaking = is_spaced and bool(block.text) and (is_speaking or number in at)
        yield block


def _with_speeches(blocks: Iterable[Block]) -> Iterator[Block]:
    """Take the plain paragraph below a cue for its speech."""
    is_due = False
    for block in blocks:
        if is_due:
            block = _as(Role.MANNER if _MANNER.fullmatch(block.text) else Role.SPEECH, block)
        is_due = block.role is Role.CUE or (is_due and block.role is Role.MANNER)
        yield block


def _heading(block: Block) -> str:
    return f"\n\n{'#' * block.level} {one_line(block.text)}"


def _bracketed(text: str, brackets: str) -> str:
    return brackets[0] + re.sub(r"[\[\]()（）]", "", text).strip() + brackets[1]


def _cue(text: str, brackets: str) -> str:
    """Write a cue in capitals, unless it is plainly a name, and its manner in brackets."""
    name, manner = (part.strip(" .,:：") for part in _CUE.findall(text)[0])
    manner = re.sub(r"[)\]] ?[(\[]", f"{brackets[1]} {brackets[0]}", manner[1:].rstrip(")]）"))
    name = name if name.istitle() and brackets == "[]" else name.upper()
    return f"{name} {brackets[0]}{manner}{brackets[1]}" if manner else name


def _as_prose(blocks: Sequence[Block]) -> Iterator[str]:
    last = Role.TEXT
    for block in blocks:
        if block.role in (Role.HEADING, Role.SCENE):
            yield _heading(block)
        elif last is Role.CUE and block.role is Role.SPEECH:
            yield f": {block.text}"
        else:
            yield f"\n\n{block.text}"
        last = block.role


def _as_play(blocks: Sequence[Block]) -> Iterator[str]:
    """Put each speech on the line of its cue, so that no line of verse is taken for a cue."""
    speaker, is_open = "", False
    for block in blocks:
        role, text = block.role, one_line(block.text)
        if role is Role.CUE:
            speaker = _cue(text, "[]")
            yield f"\n\n{speaker}:"
        elif role in (Role.SPEECH, Role.MANNER) and speaker:
            yield "" if is_open else f"\n\n{speaker.partition(' [')[0]}:"
            yield f" {text if role is Role.SPEECH else _bracketed(text, '[]')}"
        elif role in (Role.HEADING, Role.SCENE):
            is_plain = role is Role.HEADING or _NUMBERED.match(text)
            speaker = ""
            yield _heading(block) if is_plain else f"\n\nScene: {text}"
        else:
            yield f"\n\n{text if role in (Role.TEXT, Role.SPEECH) else _bracketed(text, '[]')}"
        is_open = bool(speaker) and role in (Role.CUE, Role.SPEECH, Role.MANNER)


def _as_screenplay(blocks: Sequence[Block]) -> Iterator[str]:
    """Write Fountain, whose marks settle what a line is where its wording would not."""
    is_open = False
    for block in blocks:
        role, text = block.role, one_line(block.text)
        is_spoken = is_open and role in (Role.SPEECH, Role.MANNER)
        if role is Role.CUE:
            cue = _cue(text, "()")
            yield f"\n\n{cue}" if cue.isupper() else f"\n\n@{cue}"
        elif is_spoken:
            yield f"\n{text if role is Role.SPEECH else _bracketed(text, '()')}"
        elif role is Role.SCENE or _is_slugline(block):
            yield f"\n\n{text}" if _SLUGLINE.match(text) else f"\n\n.{text}"
        elif role is Role.HEADING:
            yield _heading(block)
        else:
            yield f"\n\n> {text}" if role is Role.TRANSITION else f"\n\n{text}"
        is_open = is_spoken or role is Role.CUE
