"""Signals for the apps above this one. Each is sent inside the transaction that causes it."""

from enum import StrEnum
from typing import NamedTuple

from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from core.models import User
from memories.models import Remembrance, Transition
from worlds.models import Turn

remembrances_lost = Signal()  # It sends `losses`, whose remembrances still exist.
forgetting_undone = Signal()  # It sends the `memories` whose forgetting was undone or moved.
beliefs_to_erase = Signal()  # It sends an `atom` that is erased with all conclusions from it.
# This sends the new, restored or reworded `memories`, the `new` ids and the `directory`.
remembrances_worded = Signal()
statements_dropping = Signal()  # It sends `statements` that a new reading no longer finds.
statement_reworded = Signal()  # It sends a `statement` and its `old_text`.
statements_found = Signal()  # It sends the `atoms` that have just been read, and the `directory`.
simulation_read = Signal()  # It sends a `simulation` in which nothing is left to read.
atoms_erasing = Signal()  # It sends the `atoms` that are about to be erased.


class Cause(StrEnum):
    FORGOTTEN = "forgotten"
    ERASED = "erased"
    RETCONNED = "retconned"
    REASSIGNED = "reassigned"
    SET_ASIDE = "set_aside"  # This lasts until its entry comes back.
    REWORDED = "reworded"  # The author reworded it, from now on.


class Loss(NamedTuple):
    """A character no longer has a memory, or no longer has what it said."""

    remembrance_id: int
    cause: Cause
    turn: Turn | None = None  # Writing or editing this entry caused it.
    author: User | None = None
    story_time: int | None = None  # None means now.
    sequence: int | None = None

    @classmethod
    def by(cls, step: Transition, turn: Turn | None) -> "Loss":
        when = (step.story_time, step.sequence)
        return cls(step.remembrance.pk, Cause.FORGOTTEN, turn, step.author, *when)


def announce_loss(
    rows: QuerySet[Remembrance],
    cause: Cause,
    *,
    turn: Turn | None = None,
    author: User | None = None,
) -> None:
    if losses := [Loss(pk, cause, turn, author) for pk in rows.values_list("pk", flat=True)]:
        remembrances_lost.send(Remembrance, losses=losses)
        if cause is Cause.RETCONNED:  # Earlier citations were of other words, even in the past.
            rows.update(retconned_at=timezone.now())
