"""Takes a language model's appraisal of a memory in, as if it had been there from the start."""

from typing import Any

from memories.changes import Changes, delete_transitions, for_change
from memories.constants import Tier
from memories.models import MemoryAtom
from memories.services.replay import replay
from memories.services.retcons import rederive
from worlds.clock import ClockHistory


def adopt(atom: MemoryAtom, appraisal: dict[str, Any], changes: Changes) -> None:
    """Apply an appraisal and keep the author's changes. The caller holds the lock."""
    clock = ClockHistory.since(changes.simulation, atom.event.sequence)
    rows = atom.remembrances.prefetch_related("transitions")
    added_by_hand = [] if atom.event.turn else for_change(rows)
    MemoryAtom.objects.filter(pk=atom.pk).update(appraisal=appraisal, model_tries=0)
    if turn := atom.event.turn:
        turn.simulation = changes.simulation
        rederive(turn, list(turn.witnesses.all()), changes, clock, is_appraised=True)
    for memory in added_by_hand:
        history = list(memory.transitions.all())
        changes.wind_back(memory, history)
        by_rules = changes.reworder.meaning(memory, Tier(memory.tier))
        derived = [name for name, value in by_rules.items() if getattr(memory, name) == value]
        for name in {"category", "triggers"}.intersection(derived):
            setattr(memory, name, type(by_rules[name])())
        memory.atom.appraisal = appraisal
        by_model = changes.reworder.meaning(memory, Tier(memory.tier))
        for name in derived:
            setattr(memory, name, by_model[name])
        if history:
            delete_transitions(history)
            replay(memory, history, changes, clock)
    changes.save()
