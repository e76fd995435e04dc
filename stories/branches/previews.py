"""What a retcon or a rewind would change. It is done, looked at, and rolled back."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.words import digest
from core.progress import in_steps
from memories.knowledge import Viewpoint
from memories.models import Transition
from stories.branches.differences import Difference, Kind, Portrait, differences, portrait_of
from worlds.directory import Directory
from worlds.models import Node, Simulation, Turn
from worlds.turns import version_of_entries

LISTED = 8


@dataclass(frozen=True)
class Preview:
    changes: list[Difference]
    entries_deleted: int
    clock_before: int | None
    clock_after: int | None
    first_deleted: list[Turn]
    edits_lost: int  # the author's own edits of memories that would go
    version: str  # a digest of all that would happen

    @property
    def moves_clock(self) -> bool:
        return self.clock_before != self.clock_after

    def reaches_beyond(self, turn: Turn) -> bool:
        """Whether it does more than editing the entry back would undo, or than one would expect."""
        return (
            self.moves_clock
            or bool(self.edits_lost)
            or any(
                change.kind is Kind.BELIEF
                or (change.kind is Kind.MEMORY and change.entry != turn.pk)
                for change in self.changes
            )
        )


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
            cast = [
                n for n in directory.of_kind(Node.Kind.CHARACTER) if is_rewind or n.pk in touched
            ]
            after, clock = _portraits(cast, directory), simulation.story_time
            deleted, edits_lost = sorted(entries - set(numbers.all())), edits - by_hand.count()
            transaction.set_rollback(True)
    finally:
        simulation.lock()
    pairs = zip(cast, _portraits(cast, directory), after, strict=True)
    changes = [change for pair in pairs for change in differences(*pair)]
    doomed = simulation.turns.filter(sequence__in=deleted)
    first = list(doomed.select_related("speaker")[:LISTED])
    version = digest(changes, clock, edits_lost, version_of_entries(doomed))
    return Preview(changes, len(deleted), simulation.story_time, clock, first, edits_lost, version)


def _portraits(cast: list[Node], directory: Directory) -> list[Portrait]:
    return [
        portrait_of(Viewpoint(character, directory.simulation), directory)
        for (character,) in in_steps(cast, _("Looking into each mind"), 1)
    ]
