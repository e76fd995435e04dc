"""Makes one memory of each that both characters hold, with what the author did to either."""

from typing import Any

from core.models import User
from memories.changes import Changes, for_change, pinned
from memories.constants import Tier
from memories.models import Remembrance, Transition
from stories.corrections.references import fold_rows
from worlds.models import Node, Simulation

JOINED_LISTS = ("tags", "linked")
NOT_CARRIED = {"state", "reason", "pinned", "tier", "gist", "wording", "unnamed", "details"}


def fold_remembrances(simulation: Simulation, keep: Node, drop: Node, author: User | None) -> None:
    kept, dropped = (simulation.remembrances.filter(character=node) for node in (keep, drop))
    own = kept.filter(atom__in=dropped.values("atom")).prefetch_related("transitions")
    theirs = dropped.filter(atom__in=kept.values("atom")).prefetch_related("transitions")
    twins = {memory.atom_id: memory for memory in for_change(theirs)}
    changes, into = Changes(simulation), {}
    for memory in for_change(own):
        survivor, loser = sorted([memory, twins[memory.atom_id]], key=_rank)
        into[loser.pk] = survivor.pk
        if survivor.via_narrator and not loser.via_narrator:
            survivor.via_narrator = False
            changes.include(survivor)
        _carry_over(survivor, loser, changes, author)
    changes.save()
    fold_rows(Remembrance, into, skip={"memories.Transition.remembrance"})


def _rank(memory: Remembrance) -> tuple[bool, bool]:
    """Put first a memory that is not forgotten, and then one that the author has worked on."""
    return memory.is_forgotten, not any(step.by_hand for step in memory.transitions.all())


def _carry_over(
    survivor: Remembrance, loser: Remembrance, changes: Changes, author: User | None
) -> None:
    """Record as the author's changes what only the other memory had."""
    kinds, set_there = Transition.Kind, _set_by_hand(loser)
    if loser.pinned:
        changes.by_hand(survivor, kinds.PINNED, pinned(), author=author)
    if "tier" in set_there and Tier(loser.tier).depth > Tier(survivor.tier).depth:
        move = kinds.ENGRAVED if loser.tier == Tier.LONG else kinds.COMPRESSED
        values = changes.reworder.entering(survivor, Tier(loser.tier))
        changes.by_hand(survivor, move, values, author=author)
    carried = set_there - _set_by_hand(survivor) - NOT_CARRIED
    values = {name: getattr(loser, name) for name in carried}
    for name in JOINED_LISTS:
        values[name] = list(dict.fromkeys([*getattr(survivor, name), *getattr(loser, name)]))
    changes.by_hand(survivor, kinds.EDITED, values | _words(survivor, loser), author=author)


def _words(survivor: Remembrance, loser: Remembrance) -> dict[str, Any]:
    """Return the joined texts. Of two wordings by the author, the second becomes a detail."""
    wording = "" if loser.is_blurred or loser.wording == survivor.wording else loser.wording
    values: dict[str, Any] = {}
    if wording and not survivor.wording:
        values, wording = {"wording": wording, "unnamed": loser.unnamed, "gist": ""}, ""
    details = dict.fromkeys(filter(None, [survivor.details, wording, loser.details]))
    return values | {"details": "\n".join(details)}


def _set_by_hand(memory: Remembrance) -> set[str]:
    return {name for step in memory.transitions.all() if step.by_hand for name in step.after}
