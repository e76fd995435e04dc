"""Previews a retcon or a rewind by running it, recording the changes and rolling it back."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.words import digest
from core.progress import in_steps
from memories.knowledge import Viewpoint
from memories.models import Transition
from stories.branches.differences import CharacterFacts, Difference, FactKind, differences, facts_of
from worlds.directory import Directory
from worlds.models import Node, Simulation, Turn
from worlds.turns import version_of_entries

MAX_LISTED = 8


@dataclass(frozen=True)
class Preview:
    changes: list[Difference]
    entries_deleted: int
    clock_before: int | None
    clock_after: int | None
    first_deleted: list[Turn]
    edits_lost: int  # This many of the author's manual edits to memories would be lost.
    version: str  # This is a digest of everything that would happen.

    @property
    def moves_clock(self) -> bool:
        return self.clock_before != self.clock_after

    def reaches_beyond(self, turn: Turn) -> bool:
        """Return whether it has effects beyond this entry, which editing back may not undo."""
        affects_others = any(
            c.kind is FactKind.BELIEF or (c.kind is FactKind.MEMORY and c.entry != turn.pk)
            for c in self.changes
        )
        return self.moves_clock or bool(self.edits_lost) or affects_others


@transaction.atomic
def preview(simulation: Simulation, action: Callable[[], object]) -> Preview:
    simulation.lock()
    directory, minds = Directory(simulation), simulation.minds.values_list("character", "version")
    numbers = simulation.turns.values_list("sequence", flat=True)
    versions, entries, latest_turn = set(minds), set(numbers), simulation.last_sequence
    by_hand = Transition.objects.filter(
        remembrance__simulation=simulation, by_hand=True, kind=Transition.Kind.EDITED
    )
    edits = by_hand.count()
    try:
        with transaction.atomic():
            action()
            simulation.lock()
            touched = {who for who, _version in set(minds.all()) - versions}
            is_rewind = simulation.last_sequence != latest_turn
            everyone = directory.of_kind(Node.Kind.CHARACTER)
            cast = [node for node in everyone if is_rewind or node.pk in touched]
            after, clock = _facts_of_each(cast, directory), simulation.story_time
            deleted, edits_lost = sorted(entries - set(numbers.all())), edits - by_hand.count()
            transaction.set_rollback(True)
    finally:
        simulation.lock()
    pairs = zip(cast, _facts_of_each(cast, directory), after, strict=True)
    changes = [change for pair in pairs for change in differences(*pair)]
    to_delete = simulation.turns.filter(sequence__in=deleted)
    first = list(to_delete.select_related("speaker")[:MAX_LISTED])
    version = digest(changes, clock, edits_lost, version_of_entries(to_delete))
    return Preview(changes, len(deleted), simulation.story_time, clock, first, edits_lost, version)


def _facts_of_each(cast: list[Node], directory: Directory) -> list[CharacterFacts]:
    return [
        facts_of(Viewpoint(character, directory.simulation), directory)
        for (character,) in in_steps(cast, _("Looking into each mind"), 1)
    ]
