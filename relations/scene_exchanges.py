"""Sorts one character's scene into a conversation with each of the others."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple
from uuid import UUID

from analysis.relationships.deeds import deed_between
from analysis.text.language_detection import detect
from analysis.text.sentences import sentences
from relations.estimates import Utterance
from worlds.directory import Directory

NEAR = 20  # A line's addressee is looked for within so many entries.

_BEFORE_ADDRESS = re.compile(r"(?:^|[,.!?，。！？])\W*$")
_AFTER_ADDRESS = re.compile(r"\s*(?:[,.!?，。！？]|$)")


class SceneEntry(NamedTuple):
    """One entry, as the character remembers it."""

    memory_id: UUID
    text: str
    speaker: UUID | None  # This is None for narration.
    witnesses: frozenset[UUID]


class Exchange(NamedTuple):
    lines: list[Utterance]
    memory_ids: list[UUID]  # There is one for each line.


def exchanges(
    scene: Sequence[SceneEntry], character: UUID, directory: Directory
) -> dict[UUID, Exchange]:
    found: dict[UUID, Exchange] = defaultdict(lambda: Exchange([], []))
    for position, heard in enumerate(scene):
        for other, line in _lines_of(scene, position, character, directory):
            found[other].lines.append(line)
            found[other].memory_ids.append(heard.memory_id)
    return dict(found)


def _lines_of(
    scene: Sequence[SceneEntry], position: int, character: UUID, directory: Directory
) -> Iterator[tuple[UUID, Utterance]]:
    heard = scene[position]
    text = unicodedata.normalize("NFC", directory.spell_out(heard.text))
    if heard.speaker is None:
        yield from _deeds(text, character, directory)
        return
    addressed = _addressed(scene, position, text, directory)
    if heard.speaker == character:
        yield from ((other, Utterance(text, is_own=True)) for other in addressed)
    elif character in addressed:
        yield heard.speaker, Utterance(text, is_own=False)


def _addressed(
    scene: Sequence[SceneEntry], position: int, text: str, directory: Directory
) -> set[UUID]:
    """Return the line's only listener, else those it calls by name, else the nearest speaker."""
    heard = scene[position]
    listeners = {witness for witness in heard.witnesses if witness != heard.speaker}
    if len(listeners) < 2:
        return listeners
    called = {
        node.pk
        for node, start, end in directory.names.mentions(text)
        if _BEFORE_ADDRESS.search(text[max(0, start - 5) : start])
        and _AFTER_ADDRESS.match(text, end)
    }
    nearest = [*scene[max(0, position - NEAR) : position][::-1], *scene[position : position + NEAR]]
    partners = (other.speaker for other in nearest if other.speaker and other.speaker in listeners)
    return called & listeners or set(islice(partners, 1))


def _deeds(text: str, character: UUID, directory: Directory) -> Iterator[tuple[UUID, Utterance]]:
    lang = detect(text, directory.simulation.world.language)
    for sentence in sentences(text):
        people = [m for m in directory.names.mentions(sentence) if m.thing.is_character]
        # Only adjacent names are paired: in "A saw B strike C", A has struck nobody.
        for first, second in pairwise(people):
            own, other = (first, second) if first.thing.pk == character else (second, first)
            is_pair = own.thing.pk == character != other.thing.pk
            if is_pair and (deed := deed_between(sentence, own[1:], other[1:], lang)):
                yield other.thing.pk, Utterance(sentence.strip(), is_own=True, deed=deed)
