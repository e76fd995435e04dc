"""A narrator holds every memory in a simulation, whether they were there or not."""

from django.utils.translation import gettext as _

from core.progress import in_steps
from memories.changes import Changes
from memories.services.erasure import announce_removal
from memories.services.ingest import impressions_of, store_atoms
from memories.services.reading import enqueue_model_work
from memories.services.shared_memories import join
from memories.signals import Cause
from worlds.clock import ClockHistory
from worlds.models import Node, Simulation
from worlds.turns import with_people


def grant_memories(narrator: Node, simulation: Simulation) -> None:
    """Give a narrator every memory, as if they had always been one. The caller holds the lock."""
    changes, clock = Changes(simulation), ClockHistory.since(simulation, 0)
    unseen = with_people(simulation.turns.filter(events=None))
    store_atoms(impressions_of([t for t in unseen if t.makes_memory], changes.directory))
    atoms = simulation.atoms.exclude(remembrances__character=narrator)
    atoms = atoms.order_by("event__sequence", "event__created_at")
    for batch in in_steps(list(atoms.values_list("pk", flat=True)), _("Telling the narrator")):
        rows = atoms.filter(pk__in=batch)
        rows = rows.select_related("event__turn__speaker", "event__turn__place")
        for atom in rows.prefetch_related("involved"):
            if turn := atom.event.turn:
                turn.simulation = simulation
            others = [] if turn else list(atom.remembrances.order_by("pk")[:1])
            join(atom, narrator, others, changes, clock, via_narrator=True)
        changes.save()
    enqueue_model_work(simulation, user=None)


def revoke_memories(character: Node, simulation: Simulation) -> None:
    """Take from a former narrator every memory that they did not witness and were not told."""
    via_narrator = simulation.remembrances.filter(character=character, via_narrator=True)
    announce_removal(via_narrator, Cause.REASSIGNED, with_tellings=False)
    via_narrator.delete()
    unwitnessed = simulation.events.filter(turn__isnull=False, turn__witnesses=None)
    unwitnessed.filter(atoms__remembrances=None).delete()
