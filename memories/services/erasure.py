"""Removing memories for good."""

from django.db import transaction
from django.db.models import QuerySet

from core.models import User
from core.storage import forget_deleted_pages
from memories.changes import touch_holders
from memories.models import Event, MemoryAtom, Remembrance
from memories.recall import cache
from memories.signals import Cause, announce_loss, beliefs_to_erase
from worlds.models import Turn


@transaction.atomic
def erase_memory(
    *,
    atom: MemoryAtom,
    with_entry: bool = False,
    with_beliefs: bool = False,
    author: User | None = None,
) -> None:
    """Take a memory from everyone. An entry that stays never makes it again."""
    atom.simulation.lock()
    source = Turn.objects.filter(events=atom.event_id)
    if with_beliefs:
        beliefs_to_erase.send(MemoryAtom, atom=atom)
    announce_removal(atom.remembrances.all(), Cause.ERASED, author=author)
    if with_entry:
        source.delete()
    source.update(memory_erased=True)
    Event.objects.filter(pk=atom.event_id).delete()
    forget_deleted_pages()


def remove_turns(turns: QuerySet[Turn], author: User | None) -> None:
    """Delete entries, and all that came from them. The caller holds the lock."""
    announce_removal(Remembrance.objects.filter(turn__in=turns), Cause.RETCONNED, author=author)
    turns.delete()


def announce_removal(
    rows: QuerySet[Remembrance],
    cause: Cause,
    *,
    turn: Turn | None = None,
    author: User | None = None,
) -> None:
    """Call this before remembrances are deleted, directly or along with something else."""
    simulations = set(rows.values_list("simulation", flat=True).distinct())
    announce_loss(rows, cause, turn=turn, author=author)
    touch_holders(rows, revise=False)
    if cause is Cause.ERASED:  # an index would keep its words until it is next asked
        transaction.on_commit(lambda: cache.drop(simulations))
