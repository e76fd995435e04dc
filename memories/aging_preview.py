"""Previews what letting time pass would do, for the pages that ask first."""

from collections import defaultdict
from typing import NamedTuple

from analysis.text.words import digest
from memories.aging import Fate
from memories.models import Transition
from memories.services import aging_runs
from worlds.access import Visit
from worlds.models import Node


class FateGroup(NamedTuple):
    label: str
    memories: list[tuple[str, list[Node]]]  # Each text comes with those who hold it.


class AgingPreview:
    def __init__(self, visit: Visit, until: int, character: Node | None = None) -> None:
        report = aging_runs.preview(simulation=visit.simulation, until=until, character=character)
        final = {(change.character_id, change.memory_id): change for change in report.changes}
        groups: dict[str, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for change in sorted(final.values(), key=lambda change: -change.importance):
            holders = groups[change.kind][change.content]
            if (holder := visit.directory.nodes[change.character_id]) not in holders:
                holders.append(holder)
        self.until = until
        self.forgets = Fate.FORGET in groups
        self.version = digest(until, sorted((*key, change.kind) for key, change in final.items()))
        self.outcomes = [
            FateGroup(str(Transition.Kind(fate).label), list(groups[fate].items()))
            for fate in (Fate.FORGET, Fate.FADE, Fate.ENGRAVE, Fate.COMPRESS)
            if fate in groups
        ]
