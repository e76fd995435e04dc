"""Removes memories for good."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from analysis.text.words import normal_form
from core.database import truncate_wal_on_commit
from core.models import User
from core.progress import in_steps
from core.transactions import reload
from memories.changes import touch_holders
from memories.models import Event, MemoryAtom, Remembrance, Telling
from memories.recall import cache
from memories.services.erasure_records import record_erasure
from memories.signals import Cause, announce_loss, atoms_erasing, beliefs_to_erase
from worlds.models import Turn
from worlds.services.worlds import lock_world
from worlds.signals import turns_deleting


@transaction.atomic
def erase_memory(
    *,
    atom: MemoryAtom,
    with_entry: bool = False,
    with_beliefs: bool = False,
    in_forks: bool = True,
    author: User | None = None,
) -> None:
    """Erase a memory from everyone, in each fork with its words. Its entry never makes it again."""
    lock_world(atom.simulation.world)
    atom.simulation.lock()
    reload(atom, "summary", "is_edited", "event")
    entries = _same_entries(atom) if in_forks else []
    _drop_earlier_wordings(atom)
    related = MemoryAtom.objects.filter(
        MemoryAtom.copies_of([atom.pk]) | Q(event__turn__in=entries)
    )
    related = related.filter(simulation__world=atom.simulation.world_id)
    for each in list(related.select_related("event", "simulation")) if in_forks else [atom]:
        if _is_same_memory(each, atom) or (with_entry and each.event.turn_id in entries):
            _erase(each, with_entry=with_entry, with_beliefs=with_beliefs, author=author)
        elif each.event.turn_id is None and _same_text(each.event.text, atom.event.text):
            Event.objects.filter(pk=each.event_id).update(text=each.summary)
    unwitnessed = Turn.objects.filter(pk__in=entries, events=None)
    if with_entry:
        unwitnessed.delete()
    unwitnessed.update(memory_erased=True)
    truncate_wal_on_commit()


def _erase(atom: MemoryAtom, *, with_entry: bool, with_beliefs: bool, author: User | None) -> None:
    record_erasure(atom, with_entry=with_entry, with_beliefs=with_beliefs)
    source = Turn.objects.filter(events=atom.event_id)
    if with_entry:
        turns_deleting.send(Turn, turns=source)
    # Entries that repeat its words go too, even if their teller is gone, and so do their repeats.
    repeating = _follow_tellings(Telling.objects.all(), Q(repeats=atom), "repeats__event__turn")
    copies = Turn.objects.filter(pk__in=repeating)
    atoms = [atom, *MemoryAtom.objects.filter(event__turn__in=copies)]
    atoms_erasing.send(MemoryAtom, atoms=atoms)
    for cited in atoms if with_beliefs else ():
        beliefs_to_erase.send(MemoryAtom, atom=cited)
    rows = Remembrance.objects.filter(Q(atom=atom) | Q(turn__in=copies))
    announce_removal(rows, Cause.ERASED, author=author, with_tellings=False)
    copies.delete()
    if with_entry:
        source.delete()
    source.update(memory_erased=True, earlier_wordings=[])
    Event.objects.filter(pk=atom.event_id).delete()
    # An index would keep its words until it is next asked.
    transaction.on_commit(lambda: cache.drop({atom.simulation_id}))


def _drop_earlier_wordings(atom: MemoryAtom) -> None:
    """Remove these words from the edit history of the entry's copies in every fork."""
    if (turn := atom.event.turn) is None:
        return
    ours = Turn.objects.filter(simulation__world=atom.simulation.world_id)
    related = ours.filter(Turn.copies_of([turn.pk]))
    for pk, wordings in related.values_list("pk", "earlier_wordings"):
        if (kept := [text for text in wordings if turn.body not in text]) != wordings:
            related.filter(pk=pk).update(earlier_wordings=kept)


def _same_entries(atom: MemoryAtom) -> list[UUID]:
    """Return its entry and any set-aside twin, in each fork where that still reads the same."""
    if (turn := atom.event.turn) is None:
        return []
    ours = Turn.objects.filter(simulation__world=atom.simulation.world_id)
    scenes = ours.filter(Turn.copies_of([turn.pk])).values("scene")
    is_twin = Q(scene__in=scenes, set_aside_at__isnull=False)
    related = ours.filter(Turn.copies_of([turn.pk]) | is_twin).values_list("pk", "body")
    return [pk for pk, body in related if _same_text(body, turn.body)]


def _is_same_memory(copy: MemoryAtom, atom: MemoryAtom) -> bool:
    is_as_it_began = not copy.is_edited and _same_text(copy.event.text, atom.event.text)
    return is_as_it_began or _same_text(copy.summary, atom.summary)


def _same_text(one: str, other: str) -> bool:
    return normal_form(one) == normal_form(other)


def repetitions_of(rows: QuerySet[Remembrance]) -> list[UUID]:
    """Return the entries that pass these memories on word for word, directly or in a chain."""
    verbatim = Telling.objects.filter(kind=Telling.Kind.VERBATIM)
    return _follow_tellings(verbatim, Q(source__in=rows), "source__turn")


def _follow_tellings(tellings: QuerySet[Telling], first: Q, earlier_turn: str) -> list[UUID]:
    """Return the entries of the first tellings, and of each that leads back to one of them."""
    turns = tellings.values_list("turn", flat=True)
    found, new = [], list(turns.filter(first))
    while new:
        found += new
        new = list(turns.filter(**{f"{earlier_turn}__in": new}))
    return found


def remove_turns(turns: QuerySet[Turn], author: User | None) -> None:
    """Delete entries, and all that came from them. The caller holds the lock."""
    announce_removal(Remembrance.objects.filter(turn__in=turns), Cause.RETCONNED, author=author)
    for batch in in_steps(list(turns.values_list("pk", flat=True)), _("Deleting entries")):
        Turn.objects.filter(pk__in=batch).delete()


def announce_removal(
    rows: QuerySet[Remembrance],
    cause: Cause,
    *,
    turn: Turn | None = None,
    author: User | None = None,
    with_tellings: bool = True,
) -> None:
    """Send the signals that must precede any deletion of remembrances, direct or cascading.

    Nobody can have told what they never knew, so it deletes those entries.
    """
    if with_tellings and (told := repetitions_of(rows)):
        heard = Remembrance.objects.filter(turn__in=told)
        announce_removal(heard, cause, turn=turn, author=author, with_tellings=False)
        Turn.objects.filter(pk__in=told).delete()
    announce_loss(rows, cause, turn=turn, author=author)
    touch_holders(rows, revise=False)
