"""Sorts one character's scene into a conversation with each of the others, and into deeds."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from uuid import UUID

from analysis.relationships.conduct import Conduct, Party
from analysis.relationships.tone import Remark
from analysis.text.sentences import one_line
from relations.estimates import Utterance, is_telling
from worlds.directory import Directory
from worlds.known_names import KnownNames

NEAR = 20  # A line's addressee is looked for within so many entries.

_BEFORE_ADDRESS = re.compile(r"(?:^|[,.!?，。！？])\W*$")
_AFTER_ADDRESS = re.compile(r"\s*(?:[,.!?，。！？]|$)")


class SceneEntry(NamedTuple):
    """One entry that the character took in."""

    memory_id: UUID
    text: str
    wording: str  # This is empty unless they remember it in other words.
    voice: UUID | None  # This is who "I" is, also in narration.
    is_speech: bool
    witnesses: frozenset[UUID]
    conduct: Conduct
    is_believed: bool

    @property
    def speaker(self) -> UUID | None:
        return self.voice if self.is_speech else None

    def kept(self, start: int, end: int) -> str:
        """Return a sentence, or nothing if the character's own wording has lost it."""
        sentence = self.text[start:end].strip()
        return sentence if not self.wording or sentence in self.wording else ""


class KnownDeed(NamedTuple):
    kind: str
    doer: UUID
    target: UUID
    is_told: bool
    memory_id: UUID
    quote: str


@dataclass
class Exchange:
    lines: list[Utterance] = field(default_factory=list)
    memory_ids: list[UUID] = field(default_factory=list)  # There is one for each line.


def exchanges(
    scene: Sequence[SceneEntry], character: UUID, directory: Directory
) -> dict[UUID, Exchange]:
    found: dict[UUID, Exchange] = defaultdict(Exchange)
    for position, heard in enumerate(scene):
        if heard.speaker is None:
            continue
        addressed, is_own = _addressed(scene, position, directory), heard.speaker == character
        said = ((heard.kept(start, end), tone) for start, end, tone in heard.conduct.said)
        # In a story, a cry of a word or two may mean anything.
        said = ((text, tone) for text, tone in said if is_telling(text))
        remarks = [Remark(one_line(directory.spell_out(text)), tone) for text, tone in said if text]
        for other in addressed if is_own else [heard.speaker] * (character in addressed):
            found[other].lines.append(Utterance(remarks, is_own))
            found[other].memory_ids.append(heard.memory_id)
    return dict(found)


def deeds_in(
    scene: Sequence[SceneEntry], directory: Directory, names: KnownNames
) -> Iterator[KnownDeed]:
    """Yield the deeds whose doer and target the character knows. An alias may hide who that is."""
    for position, heard in enumerate(scene):
        if not (heard.conduct.deeds and heard.is_believed):
            continue
        named = [m for m in directory.names.mentions(heard.text) if m.thing.is_character]
        parties: dict[Party, UUID | None] = {start: node.pk for node, start, _end in named}
        disguised = names.disguised_in(heard.text) | names.named_twice_in(heard.text)
        listeners = _addressed(scene, position, directory)
        if not heard.is_speech:  # To a narrator, "you" is the one witness who is not named.
            listeners = set(heard.witnesses) - {heard.voice, *(m.thing.pk for m in named)}
        parties |= {
            "speaker": heard.voice,
            "listener": listeners.pop() if len(listeners) == 1 else None,
        }
        for start, end, kind, doer, target, is_told in heard.conduct.deeds:
            by, to, quote = parties.get(doer), parties.get(target), heard.kept(start, end)
            if by and to and by != to and quote and disguised.isdisjoint((by, to)):
                quote = one_line(directory.spell_out(quote))
                yield KnownDeed(kind, by, to, is_told, heard.memory_id, quote)


def _addressed(scene: Sequence[SceneEntry], position: int, directory: Directory) -> set[UUID]:
    """Return the line's only listener, else those it calls by name, else the nearest speaker."""
    heard = scene[position]
    listeners = {witness for witness in heard.witnesses if witness != heard.speaker}
    if len(listeners) < 2:
        return listeners
    called = {
        node.pk
        for node, start, end in directory.names.mentions(heard.text)
        if _BEFORE_ADDRESS.search(heard.text[max(0, start - 5) : start])
        and _AFTER_ADDRESS.match(heard.text, end)
    }
    nearest = [*scene[max(0, position - NEAR) : position][::-1], *scene[position : position + NEAR]]
    partners = (other.speaker for other in nearest if other.speaker and other.speaker in listeners)
    return called & listeners or set(islice(partners, 1))
