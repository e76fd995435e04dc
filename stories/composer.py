"""Turns what a writer types or pastes into drafts, each with the witnesses that its text shows."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from django.utils.translation import gettext as _

from analysis.presence import notes
from analysis.presence.hindsight import FAREWELL
from analysis.presence.messages import Reader
from analysis.presence.room import Part, Room, shared_out
from analysis.prose.passages import PassageReading, ProsePassage, read_passages
from analysis.text.language_detection import detect
from analysis.text.sentences import one_line
from core import limits
from core.errors import Invalid
from worlds import paste_splitter
from worlds.directory import Directory
from worlds.models import Doubt, Node, Turn
from worlds.turns import Draft


class Composed(NamedTuple):
    drafts: list[Draft]
    cast: list[Node] | None  # They are present afterwards, if that was read from the text.


def with_part(draft: Draft, part: Part[Node]) -> Draft:
    """Return a draft with the text and the audience of one part."""
    doubtful = sorted((n for n in part.doubtful if n != draft.speaker), key=lambda node: node.slug)
    return replace(
        draft,
        body=part.text.strip(),
        type=Turn.Type.NOTE if part.is_note else draft.type,
        witnesses=sorted(part.witnesses, key=lambda node: node.slug),
        is_private=part.is_private or draft.is_private,
        doubts=[Doubt(kind=Doubt.Kind.WITNESS, character=node) for node in doubtful],
    )


def compose(draft: Draft, directory: Directory, *, is_stated: bool) -> Composed:
    """Split a text into entries. Unless its witnesses are stated, the text decides who hears."""
    pieces = list(_pieces(draft, directory))
    if len(pieces) > limits.ENTRIES_PER_PASTE:
        detail = _("This would make more than %d entries. Paste it in parts.")
        raise Invalid(detail % limits.ENTRIES_PER_PASTE, field="body")
    reader, room = Reader(directory.people, directory.language), Room(set(draft.witnesses or ()))
    readings = _as_prose(pieces, directory) if len(pieces) > 1 else [PassageReading[Node]()]
    drafts: list[Draft] = []
    for own in _messages(pieces):
        piece, reading = pieces[own.start][0], readings[own.start]
        if piece.type == Turn.Type.NOTE:
            drafts.append(piece)
        elif reading.parts and not (is_stated or draft.witnesses or piece.speaker):
            drafts += (each for n in own for each in _inferred(pieces[n][0], readings[n]))
        else:
            texts = [pieces[n][0].body for n in own]
            drafts += _heard(piece, texts, reading, reader, room, is_stated=is_stated)
    cast = None if is_stated else sorted(room.present, key=lambda node: node.slug)
    return Composed(drafts or [draft], cast)


def _messages(pieces: Sequence[tuple[Draft, bool]]) -> list[range]:
    """Return the pieces of each paragraph or speech. A whisper lasts through all of them."""

    def goes_on(before: Draft, piece: Draft, continues: bool) -> bool:
        is_dialog = piece.type == before.type == Turn.Type.DIALOG
        return continues or (is_dialog and piece.speaker == before.speaker)

    starts = [n for n, own in enumerate(pieces) if not (n and goes_on(pieces[n - 1][0], *own))]
    return [range(*pair) for pair in pairwise([*starts, len(pieces)])]


def _pieces(draft: Draft, directory: Directory) -> Iterator[tuple[Draft, bool]]:
    """Yield a draft for each passage and comment, and whether it goes on from the one before."""
    start, text = 0, unicodedata.normalize("NFC", draft.body)
    blocks = (each for each in notes.IN_PASTE.finditer(text) if _stands_apart(each))
    for comment in [*blocks, None]:
        told = text[start : comment.start() if comment else None]
        for body, speaker, is_heading, continues in paste_splitter.split(
            told, directory.character_named
        ):
            if speaker:
                yield replace(draft, body=body, type=Turn.Type.DIALOG, speaker=speaker), continues
            elif is_heading and draft.speaker is None:  # A heading starts a scene.
                draft = replace(draft, scene=one_line(body.strip("# "))[: limits.NAME])
                yield replace(draft, body=body, type=Turn.Type.NOTE), False
            else:
                yield replace(draft, body=body), continues
        if comment:
            yield (
                replace(draft, body=comment[0].strip(), type=Turn.Type.NOTE, is_private=True),
                False,
            )
            start = comment.end()


def _stands_apart(note: re.Match[str]) -> bool:
    """Tell whether a note has lines of its own. Any other is found again in its paragraph."""
    before, after = note.string[note.start() - 1 : note.start()], note.string[note.end() :][:1]
    return "\n" in note[0] or (before in ("", "\n") and after in ("", "\n"))


def _as_prose(
    pieces: Sequence[tuple[Draft, bool]], directory: Directory
) -> list[PassageReading[Node]]:
    """Read the narration among the pieces. A comment does not interrupt a conversation."""
    passages = {
        number: ProsePassage(
            piece.body,
            piece.type != Turn.Type.NARRATION or bool(notes.IN_MESSAGE.search(piece.body)),
            continues,
        )
        for number, (piece, continues) in enumerate(pieces)
        if not notes.IN_PASTE.fullmatch(piece.body)
    }
    told = list(passages.values())
    code = detect(" ".join(each.text for each in told[:10]), directory.language).code
    readings = dict(zip(passages, read_passages(told, directory.people, code), strict=True))
    return [readings.get(number, PassageReading()) for number in range(len(pieces))]


def _inferred(piece: Draft, reading: PassageReading[Node]) -> Iterator[Draft]:
    """With nobody in the scene's cast, who is present is read from the prose alone."""
    for number, part in enumerate(reading.parts):
        own = replace(_spoken_by(piece, part.speaker), is_guessed=True)
        yield with_part(replace(own, passes=None if number else reading.passes), part)


def _heard(
    piece: Draft,
    texts: list[str],
    reading: PassageReading[Node],
    reader: Reader[Node],
    room: Room[Node],
    *,
    is_stated: bool,
) -> Iterator[Draft]:
    speakers = {part.speaker for part in reading.parts} - {None}
    if is_stated:  # A guessed speaker would be a witness whom the author did not state.
        speakers &= room.present
    guessed = speakers.pop() if len(speakers) == 1 and not piece.speaker else None
    message = reader.read(" ".join(texts), piece.speaker)
    letter = next((part for part in reading.parts if part.is_letter), None)
    for span in message.spans:
        span.speaker = span.speaker or guessed
        if letter:
            span.only = letter.witnesses
        if is_stated:
            span.entering, span.leaving, span.staying = [], [], None
            span.only, span.excluded = None, frozenset()
    if guessed and not letter:
        room.admit([guessed])
    before = set(room.present)
    parts = chain.from_iterable(shared_out(room.hear(message.spans), texts))
    for number, part in enumerate(parts):
        own = replace(_spoken_by(piece, guessed), passes=None if number else message.passes)
        yield with_part(
            replace(own, is_guessed=part.witnesses != before and not part.is_note), part
        )
    if piece.speaker and message.farewell >= FAREWELL and not is_stated:
        room.see_off(piece.speaker)


def _spoken_by(draft: Draft, speaker: Node | None) -> Draft:
    return replace(draft, speaker=speaker, type=Turn.Type.DIALOG) if speaker else draft
