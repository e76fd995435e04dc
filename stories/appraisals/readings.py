"""Chooses the lines that the model reads at one call. All of them have the same audience."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from analysis.compression import SHORT_ENOUGH
from analysis.text.tokens import count_tokens
from memories.attribution import split_speech
from memories.models import MemoryAtom, Remembrance
from worlds.directory import Directory
from worlds.models import EventType, Node, Turn

MAX_LINES, MAX_CHARACTERS = 8, 4_000  # A call has more characters only if it has one line.
MAX_EARLIER, EARLIER_CHARACTERS = 8, 2_000
LOOKBACK_ENTRIES = 20  # A call reaches so far before its first line, and as far beyond it.


class ReadLine(NamedTuple):
    atom_id: UUID
    words: str
    speaker: Node | None
    figures: list[Node]  # It may be about these people and things.
    witnesses: list[Node]  # These characters remember it unaltered, and take it for true.

    @property
    def is_long(self) -> bool:
        return count_tokens(self.words) > SHORT_ENOUGH


@dataclass(frozen=True)
class Reading:
    earlier: list[ReadLine]
    lines: list[ReadLine]

    def material(self, directory: Directory) -> dict[str, Any]:
        def shown(line: ReadLine) -> dict[str, Any]:
            speaker = line.speaker and line.speaker.title
            return {"speaker": speaker, "text": directory.spell_out(line.words)}

        figures = dict.fromkeys(n for line in (*self.earlier, *self.lines) for n in line.figures)
        witnesses = dict.fromkeys(node for line in self.lines for node in line.witnesses)
        return {
            "people": [node.title for node in figures if node.is_character],
            "things": [node.title for node in figures if not node.is_character],
            "witnesses": [node.title for node in witnesses],
            "earlier": list(map(shown, self.earlier)),
            "lines": [
                {"line": number, **shown(line), **({"shorten": True} if line.is_long else {})}
                for number, line in enumerate(self.lines, start=1)
            ],
        }


def reading_from(first: MemoryAtom, others: QuerySet[MemoryAtom], directory: Directory) -> Reading:
    """Return the reading of a memory, with those of the `others` that follow it in its scene."""
    [first] = _loaded(MemoryAtom.objects.filter(pk=first.pk))
    audience, turn = _holders(first), first.event.turn
    if turn is None or _clear_holders(first) != audience:
        return Reading([], [_line(first, directory)])
    in_scene = {"event__turn__scene": turn.scene_id}
    ahead = (turn.sequence + 1, turn.sequence + LOOKBACK_ENTRIES)
    later = _loaded(others.filter(**in_scene, event__sequence__range=ahead))[: MAX_LINES - 1]
    same = takewhile(lambda atom: _holders(atom) == _clear_holders(atom) == audience, later)
    recent = (turn.sequence - LOOKBACK_ENTRIES, turn.sequence - 1)
    before = _loaded(directory.simulation.atoms.filter(**in_scene, event__sequence__range=recent))
    heard = [atom for atom in before if _clear_holders(atom) >= audience][::-1][:MAX_EARLIER]
    lines = _within(MAX_CHARACTERS, [first, *same]) or [first]
    # The last try goes without earlier lines, as the server may be refusing one of those.
    has_earlier = audience and first.model_tries != 1
    earlier = _within(EARLIER_CHARACTERS, heard if has_earlier else [])[::-1]
    return Reading(*([_line(atom, directory) for atom in some] for some in (earlier, lines)))


def _loaded(atoms: QuerySet[MemoryAtom]) -> QuerySet[MemoryAtom]:
    atoms = atoms.select_related("event__turn", "speaker").defer("embedding", "analysis")
    return atoms.prefetch_related("remembrances").order_by("event__sequence")


def _within(room: int, atoms: Sequence[MemoryAtom]) -> list[MemoryAtom]:
    return [
        atom for n, atom in enumerate(atoms) if sum(len(a.summary) for a in atoms[: n + 1]) <= room
    ]


def _holders(atom: MemoryAtom) -> set[UUID]:
    return {memory.character_id for memory in atom.remembrances.all()}


def _clear_holders(atom: MemoryAtom) -> set[UUID]:
    return {memory.character_id for memory in atom.remembrances.all() if _is_clear(memory)}


def _is_clear(memory: Remembrance) -> bool:
    is_altered = memory.wording or memory.reason or memory.is_set_aside
    return not is_altered and memory.event_type != EventType.DREAMED


def _line(atom: MemoryAtom, directory: Directory) -> ReadLine:
    speaker, turn = atom.speaker, atom.event.turn
    words = split_speech(atom.summary, speaker.title if speaker else None)[1]
    visible = _visible_witnesses(turn, directory) if turn else []
    figures = filter(None, [speaker, *directory.names.things_in(words), *visible])
    witnesses = [
        directory.nodes[memory.character_id]
        for memory in sorted(atom.remembrances.all(), key=lambda memory: memory.pk)
        if _is_clear(memory)
        and not memory.via_narrator
        and memory.stance != Remembrance.Stance.DENY
    ]
    return ReadLine(atom.pk, words, speaker, list(dict.fromkeys(figures)), witnesses)


def _visible_witnesses(turn: Turn, directory: Directory) -> list[Node]:
    """Return the witnesses whom all the others have heard speak. The rest may be hiding."""
    present = set(turn.witnesses.all())
    recent = (turn.sequence - LOOKBACK_ENTRIES, turn.sequence)
    earlier = Turn.objects.filter(scene=turn.scene_id, sequence__range=recent, set_aside_at=None)
    lines = earlier.filter(speaker__in=present).only("speaker").prefetch_related("witnesses")
    heard = (line.speaker_id for line in lines if present <= set(line.witnesses.all()))
    return sorted({directory.nodes[pk] for pk in heard if pk}, key=lambda node: node.slug)
