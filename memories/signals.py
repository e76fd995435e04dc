"""How this app tells the apps above it. Each is sent inside the transaction that causes it."""

from enum import StrEnum
from typing import NamedTuple

from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from core.models import User
from memories.models import Remembrance, Transition
from worlds.models import Turn

remembrances_lost = Signal()  # losses, whose remembrances still exist
forgetting_undone = Signal()  # memories that time did not take after all, or not then
beliefs_to_erase = Signal()  # atom, being erased along with whatever was concluded from it
# memories that are new, restored or reworded; the ids of the new; directory
remembrances_worded = Signal()


class Cause(StrEnum):
    FORGOTTEN = "forgotten"
    ERASED = "erased"
    RETCONNED = "retconned"
    REASSIGNED = "reassigned"
    SET_ASIDE = "set_aside"  # until its entry comes back
    REWORDED = "reworded"  # by hand, from now on


class Loss(NamedTuple):
    """A character no longer has a memory, or no longer has what it said."""

    remembrance_id: int
    cause: Cause
    turn: Turn | None = None  # the entry whose writing or editing did it
    author: User | None = None
    story_time: int | None = None  # None is now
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
        if cause is Cause.RETCONNED:  # what cited it before cited other words, even as of then
            rows.update(retconned_at=timezone.now())
