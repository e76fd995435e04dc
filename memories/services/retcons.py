"""Brings the memories of an edited entry to what they would be, had it always read that way."""

from collections.abc import Sequence

from memories.changes import Changes, for_change, forgotten, pinned, touch_holders
from memories.models import Event, MemoryAtom, Remembrance, Transition
from memories.services.forming import Impression, impression_of, remembrance_of, store_atoms
from memories.vocabulary import Tier
from worlds.clock import ClockHistory
from worlds.models import Node, Turn

OF_THE_OLD_TEXT = {"wording", "details", "gist", "context", "triggers", "effects"}


def rederive(turn: Turn, witnesses: Sequence[Node], changes: Changes, clock: ClockHistory) -> None:
    """Memories keep their ids, and what the author did to them by hand is done again."""
    holders = set(witnesses if turn.makes_memory else [])
    leaving = turn.remembrances.exclude(character__in=holders)
    touch_holders(leaving, revise=False)
    if not holders:
        turn.events.all().delete()
        return
    leaving.delete()
    impression = impression_of(turn, changes.reworder.directory)
    atom, reworded = _revised_atom(impression)
    existing = {memory.character_id: memory for memory in for_change(turn.remembrances.all())}
    for witness in witnesses:
        memory = remembrance_of(impression, atom, witness, changes)
        if earlier := existing.get(witness.pk):
            _take_over(memory, earlier, changes, clock, reworded=reworded)
        changes.include(memory)
        if (now := changes.simulation.now) is not None:
            changes.age(memory, now, clock)


def _revised_atom(impression: Impression) -> tuple[MemoryAtom, bool]:
    turn = impression.turn
    atom = MemoryAtom.objects.filter(event__turn=turn).select_related("event").first()
    if atom is None:
        return store_atoms([impression])[0], True
    reworded = atom.event.text != turn.body or atom.speaker != impression.atom_fields["speaker"]
    if atom.summary != impression.atom_fields["summary"]:
        atom.embedding, atom.embedder = None, ""
    for name, value in impression.atom_fields.items():
        setattr(atom, name, value)
    atom.save()
    atom.involved.set(impression.involved)
    Event.objects.filter(pk=atom.event_id).update(text=turn.body, story_time=turn.story_time)
    return atom, reworded


def _take_over(
    memory: Remembrance,
    earlier: Remembrance,
    changes: Changes,
    clock: ClockHistory,
    *,
    reworded: bool,
) -> None:
    memory.pk, memory.created_at, memory.revision = earlier.pk, earlier.created_at, earlier.revision
    history = list(earlier.transitions.all())
    earlier.transitions.all().delete()
    for past in history:
        if past.by_hand:
            changes.age(memory, past.story_time, clock)
            _redo(memory, past, changes, reworded=reworded)
        elif memory.learned_at == earlier.learned_at:
            # This character may have been aged past the clock, and stays so.
            changes.age(memory, past.story_time + 1, clock)


def _redo(memory: Remembrance, past: Transition, changes: Changes, *, reworded: bool) -> None:
    values = past.after
    if past.kind in (Transition.Kind.PINNED, Transition.Kind.RESTORED):
        values = pinned()
    elif "tier" in values:
        tier = Tier(values["tier"])
        values = (
            changes.reworder.entering(memory, tier) if tier.depth > Tier(memory.tier).depth else {}
        )
    elif past.kind == Transition.Kind.FORGOTTEN:
        values = forgotten(values["reason"])
    elif reworded:
        values = {name: value for name, value in values.items() if name not in OF_THE_OLD_TEXT}
    origin = {"by_hand": True, "author_id": past.author_id, "override": past.override}
    changes.record(memory, past.kind, values, past.story_time, past.sequence, **origin)
