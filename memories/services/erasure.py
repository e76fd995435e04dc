"""Removing memories for good."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core.models import User
from core.progress import in_steps
from core.storage import forget_deleted_pages
from core.text.words import normal_form
from memories.changes import touch_holders
from memories.models import Event, MemoryAtom, Remembrance, Telling
from memories.recall import cache
from memories.signals import Cause, announce_loss, beliefs_to_erase
from worlds.models import Turn
from worlds.services.worlds import lock_world


@transaction.atomic
def erase_memory(
    *,
    atom: MemoryAtom,
    with_entry: bool = False,
    with_beliefs: bool = False,
    author: User | None = None,
) -> None:
    """Take a memory from everyone, in every fork that has the same words.

    An entry that stays never makes it again.
    """
    lock_world(atom.simulation.world)
    atom.simulation.lock()
    kin = MemoryAtom.objects.filter(MemoryAtom.kin_of([atom.pk])).select_related(
        "event", "simulation"
    )
    for each in [each for each in kin if _says_the_same(each, atom)]:
        source = Turn.objects.filter(events=each.event_id)
        if with_beliefs:
            told = MemoryAtom.objects.filter(event__turn__in=_repetitions(each.remembrances.all()))
            for cited in [each, *told]:
                beliefs_to_erase.send(MemoryAtom, atom=cited)
        announce_removal(each.remembrances.all(), Cause.ERASED, author=author)
        if with_entry:
            source.delete()
        source.update(memory_erased=True)
        Event.objects.filter(pk=each.event_id).delete()
    forget_deleted_pages()


def _says_the_same(atom: MemoryAtom, other: MemoryAtom) -> bool:
    pairs = [(atom.summary, other.summary), (atom.event.text, other.event.text)]
    return any(normal_form(one) == normal_form(two) for one, two in pairs)


def _repetitions(rows: QuerySet[Remembrance]) -> list[UUID]:
    """The entries that pass these memories on word for word, and those that pass them on."""
    verbatim = Telling.objects.filter(kind=Telling.Kind.VERBATIM).values_list("turn", flat=True)
    found, new = [], list(verbatim.filter(source__in=rows))
    while new:
        found += new
        new = list(verbatim.filter(source__turn__in=new))
    return found


def remove_turns(turns: QuerySet[Turn], author: User | None) -> None:
    """Delete entries, and all that came from them. The caller holds the lock."""
    announce_removal(Remembrance.objects.filter(turn__in=turns), Cause.RETCONNED, author=author)
    for some in in_steps(list(turns.values_list("pk", flat=True)), _("Deleting entries")):
        Turn.objects.filter(pk__in=some).delete()


def announce_removal(
    rows: QuerySet[Remembrance],
    cause: Cause,
    *,
    turn: Turn | None = None,
    author: User | None = None,
    with_tellings: bool = True,
) -> None:
    """Call this before remembrances are deleted, directly or along with something else.

    Nobody can have told what they never knew, so it deletes those entries.
    """
    if with_tellings and (told := _repetitions(rows)):
        heard = Remembrance.objects.filter(turn__in=told)
        announce_removal(heard, cause, turn=turn, author=author, with_tellings=False)
        Turn.objects.filter(pk__in=told).delete()
    simulations = set(rows.values_list("simulation", flat=True).distinct())
    announce_loss(rows, cause, turn=turn, author=author)
    touch_holders(rows, revise=False)
    if cause is Cause.ERASED:  # an index would keep its words until it is next asked
        transaction.on_commit(lambda: cache.drop(simulations))
