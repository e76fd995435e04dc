"""Takes in what a model has made of memories, as if it had been there from the start."""

from collections.abc import Mapping
from typing import Any

from core.bulk_writes import update_each
from memories.changes import Changes, assign, delete_transitions, for_change
from memories.constants import Tier
from memories.models import MemoryAtom, Remembrance
from memories.services.replay import replay
from memories.services.retcons import Retcon, rederive_all
from worlds.clock import ClockHistory
from worlds.turns import with_people


def adopt(judged: Mapping[MemoryAtom, dict[str, Any]], changes: Changes) -> None:
    """Give atoms new values and keep the author's changes. The caller holds the lock."""
    if not judged:
        return
    simulation, atoms = changes.simulation, list(judged)
    clock = ClockHistory.since(simulation, min(atom.event.sequence for atom in atoms))
    rows = Remembrance.objects.filter(atom__in=[a for a in atoms if not a.event.turn_id])
    added_by_hand = for_change(rows.prefetch_related("transitions"))
    for atom, values in judged.items():
        assign(atom, values)
    update_each(MemoryAtom, atoms, list(judged[atoms[0]]))
    turns = with_people(simulation.turns.filter(events__atoms__in=atoms))
    if retcons := [Retcon(turn, list(turn.witnesses.all())) for turn in turns]:
        rederive_all(retcons, changes, clock, is_appraised=True)
    for memory in added_by_hand:
        _derive_meaning_again(memory, judged[memory.atom], changes, clock)
    changes.save()


def _derive_meaning_again(
    memory: Remembrance, values: dict[str, Any], changes: Changes, clock: ClockHistory
) -> None:
    history = list(memory.transitions.all())
    changes.wind_back(memory, history)
    before = changes.reworder.meaning(memory, Tier(memory.tier))
    derived = [name for name, value in before.items() if getattr(memory, name) == value]
    for name in {"category", "triggers"}.intersection(derived):
        setattr(memory, name, type(before[name])())
    assign(memory.atom, values)
    after = changes.reworder.meaning(memory, Tier(memory.tier))
    assign(memory, {name: after[name] for name in derived})
    if history:
        delete_transitions(history)
        replay(memory, history, changes, clock)
