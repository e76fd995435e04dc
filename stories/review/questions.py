"""Gathers a story's doubts into questions, those that affect the most entries first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from django.db.models import Count, F, QuerySet

from worlds.models import Doubt, Node, Simulation, Turn

Kind = Doubt.Kind
LONGEST_GAP = 6  # Doubts about one witness are one question unless more entries lie between them.


@dataclass(frozen=True)
class Question:
    doubts: list[Doubt]
    weight: int  # An answer affects about so many entries.

    @property
    def id(self) -> int:
        return self.doubts[0].pk

    @property
    def kind(self) -> str:
        return self.doubts[0].kind

    @property
    def character(self) -> Node:
        return self.doubts[0].character

    @property
    def other(self) -> Node | None:
        return self.doubts[0].other

    @property
    def turns(self) -> list[Turn]:
        return list({doubt.turn_id: doubt.turn for doubt in self.doubts}.values())

    @property
    def candidates(self) -> list[Node]:
        return list(dict.fromkeys(doubt.character for doubt in self.doubts))


def open_doubts(simulation: Simulation, story: Node) -> QuerySet[Doubt]:
    """Return the doubts that no correction has made moot."""
    turns = simulation.turns.filter(story=story, set_aside_at=None).exclude(type=Turn.Type.NOTE)
    doubts = Doubt.objects.filter(turn__in=turns)
    return doubts.exclude(pk__in=doubts.filter(kind=Kind.WITNESS, turn__witnesses=F("character")))


def questions_about(
    simulation: Simulation, story: Node, until: int | None = None
) -> list[Question]:
    """Return the questions, optionally only those that begin by a given entry."""
    rows = open_doubts(simulation, story).select_related("turn", "character", "other")
    by_kind = defaultdict(list)
    for doubt in rows.order_by("turn__sequence", "pk"):
        by_kind[doubt.kind].append(doubt)
    witnessed = simulation.turns.filter(story=story).order_by().values_list("witnesses")
    sizes: dict[UUID, int] = dict(witnessed.annotate(Count("pk")))
    about_names = by_kind[Kind.SAME] + by_kind[Kind.PERSON]
    found = [Question([doubt], sizes.get(doubt.character_id, 0)) for doubt in about_names]
    found += [*_about_witnesses(by_kind[Kind.WITNESS]), *_about_speakers(by_kind[Kind.SPEAKER])]
    found = [each for each in found if until is None or each.turns[0].sequence <= until]
    return sorted(found, key=lambda each: (-each.weight, each.turns[0].sequence, each.id))


def _about_witnesses(doubts: list[Doubt]) -> Iterator[Question]:
    runs: dict[tuple[int, UUID], list[list[Doubt]]] = defaultdict(list)
    for doubt in doubts:
        own = runs[doubt.turn.scene_id, doubt.character_id]
        if not own or doubt.turn.sequence - own[-1][-1].turn.sequence > LONGEST_GAP:
            own.append([])
        own[-1].append(doubt)
    return (Question(run, len(run)) for own in runs.values() for run in own)


def _about_speakers(doubts: list[Doubt]) -> Iterator[Question]:
    """The entries of one long speech are one question."""
    speeches: list[list[Doubt]] = []
    for turn, run in groupby(doubts, lambda doubt: doubt.turn):
        last = speeches[-1][-1].turn if speeches else None
        if not (
            last
            and last.sequence == turn.sequence - 1
            and last.speaker_id == turn.speaker_id
            and turn.body[0].isalnum()
        ):
            speeches.append([])
        speeches[-1] += run
    return (Question(own, len({doubt.turn_id for doubt in own})) for own in speeches)
