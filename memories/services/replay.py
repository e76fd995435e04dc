"""Replays a memory's history: the author's changes as they were, and aging as it now falls."""

from collections.abc import Sequence
from typing import Any

from memories.aging import Fate
from memories.changes import Changes, forgotten, pinned
from memories.constants import MemoryState, Tier
from memories.models import Remembrance, Transition
from worlds.clock import ClockHistory, latest


def replay(
    memory: Remembrance,
    history: Sequence[Transition],
    changes: Changes,
    clock: ClockHistory,
    *,
    reworded: bool = False,
    ahead: Sequence[Transition] | None = None,
) -> None:
    """Replay `history`, which the caller deletes, on a memory in its state from before it.

    When times have moved, `ahead` is what still holds of time's doings: aging past the clock.
    """

    def age(until: int) -> None:
        changes.age_again(memory, until, clock, history, is_retimed=ahead is not None)

    def age_by_clock(*times: int | None) -> None:
        if (until := latest(*times)) is not None:
            age(changes.settled(until))

    start = len(changes.transitions)
    since = memory.sequence + (memory.turn_id is None)  # One added by hand is not aged at once.
    for past in history:
        if past.by_hand:
            age_by_clock(past.story_time, clock.highest(since, past.sequence - 1))
            origin: dict[str, Any] = {"author_id": past.author_id, "override": past.override}
            values = _redone_values(memory, past, changes)
            when = (past.story_time, past.sequence)
            changes.record(memory, past.kind, values, *when, by_hand=True, **origin)
            since = past.sequence + 1
        elif ahead is None or past in ahead:
            age(past.story_time + 1)
    simulation = changes.simulation
    age_by_clock(simulation.now, clock.highest(since, simulation.last_sequence))
    was, now = _forgettings(history), _forgettings(changes.transitions[start:])
    if was and was != now and (memory.is_forgotten or not now) and not reworded:
        changes.regained.append(memory)


def _forgettings(steps: Sequence[Transition]) -> list[tuple[int, int]]:
    return [(step.story_time, step.sequence) for step in steps if step.kind == Fate.FORGET]


def _redone_values(memory: Remembrance, past: Transition, changes: Changes) -> dict[str, Any]:
    """Return the values that the author's past change gives the memory as it now is."""
    if past.kind in (Transition.Kind.PINNED, Transition.Kind.RESTORED):
        return pinned()
    if past.kind == Transition.Kind.FORGOTTEN:
        return forgotten(past.after.get("reason", Remembrance.Reason.MANUAL))
    # A move or a new importance revives an archived memory, but not a forgotten one.
    revives = "tier" in past.after or "state" in past.after
    revived = (
        {"state": MemoryState.HELD.value} if revives and memory.state == MemoryState.FADED else {}
    )
    if "tier" in past.after:
        tier = Tier(past.after["tier"])
        is_ahead = tier.depth > Tier(memory.tier).depth
        return changes.reworder.entering(memory, tier) | revived if is_ahead else {}
    values = {name: value for name, value in past.after.items() if name != "state"}
    return values | revived | ({"gist": ""} if "wording" in values else {})
