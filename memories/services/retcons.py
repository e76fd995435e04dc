"""Brings the memories of an edited entry to what they would be, had it always read that way."""

from collections.abc import Container, Sequence
from typing import Any

from core.models import User
from core.text.words import normal_form
from memories.changes import Changes, for_change, forgotten, pinned
from memories.models import Event, MemoryAtom, Remembrance, Transition
from memories.services.erasure import announce_removal
from memories.services.forming import Impression, impression_of, remembrance_of, store_atoms
from memories.signals import Cause, announce_loss
from memories.vocabulary import State, Tier
from worlds.clock import ClockHistory
from worlds.models import Node, Turn

OF_THE_OLD_TEXT = {"wording", "unnamed", "details", "gist", "context", "triggers", "effects"}
FORMED = [
    *("learned_at", "event_type", "told_by_id", "importance", "emotional_weight", "tags"),
    *("tier", "gist", "context", "category", "triggers", "effects", "wording", "marks"),
]


def rederive(
    turn: Turn,
    witnesses: Sequence[Node],
    changes: Changes,
    clock: ClockHistory,
    *,
    arrivals: Container[Node] = (),
    author: User | None = None,
) -> None:
    """Memories keep their ids, and what the author did to them by hand is done again."""
    atom = MemoryAtom.objects.filter(event__turn=turn).select_related("event").first()
    holding = set(turn.remembrances.values_list("character", flat=True))
    # A witness from whom the author took the memory does not get it back unasked.
    holders = [w for w in witnesses if atom is None or w.pk in holding or w in arrivals]
    if not (turn.makes_memory and witnesses):
        announce_removal(turn.remembrances.all(), Cause.RETCONNED, turn=turn, author=author)
        turn.events.all().delete()
        return
    leaving = turn.remembrances.exclude(character__in=holders)
    announce_removal(leaving, Cause.RETCONNED, turn=turn, author=author)
    leaving.delete()
    impression, old_summary = impression_of(turn, changes.directory), atom and atom.summary
    if reworded := atom is not None and _revise_atom(atom, impression):
        announce_loss(turn.remembrances.all(), Cause.RETCONNED, turn=turn, author=author)
    atom = atom or store_atoms([impression])[0]
    existing = {
        memory.character_id: memory
        for memory in for_change(turn.remembrances.prefetch_related("transitions"))
    }
    for witness in holders:
        memory = remembrance_of(impression, atom, witness, changes)
        earlier = existing.get(witness.pk)
        if (
            earlier
            and not reworded
            and atom.summary == old_summary
            and _began_alike(memory, earlier)
        ):
            changes.include(earlier)  # its atom may name another place or other people now
        else:
            _replay(memory, earlier, changes, clock, reworded=reworded)


def _revise_atom(atom: MemoryAtom, impression: Impression) -> bool:
    """Whether it now says something else. Other punctuation or case says the same."""
    turn, fields = impression.turn, dict(impression.atom_fields)
    new_speaker = atom.speaker != fields["speaker"]
    reworded = new_speaker or normal_form(atom.event.text) != normal_form(turn.body)
    Event.objects.filter(pk=atom.event_id).update(text=turn.body, story_time=turn.story_time)
    if atom.is_edited and not reworded:
        return False
    if atom.summary != fields["summary"]:
        fields |= {"embedding": None, "embedder": ""}
    for name, value in {**fields, "is_edited": False}.items():
        setattr(atom, name, value)
    atom.save()
    atom.involved.set(impression.involved)
    return reworded


def _began_alike(memory: Remembrance, earlier: Remembrance) -> bool:
    began = {name: getattr(earlier, name) for name in FORMED}
    for past in reversed(earlier.transitions.all()):
        began |= past.before
    return all(getattr(memory, name) == began[name] for name in FORMED)


def _replay(
    memory: Remembrance,
    earlier: Remembrance | None,
    changes: Changes,
    clock: ClockHistory,
    *,
    reworded: bool,
) -> None:
    history = list(earlier.transitions.all()) if earlier else []
    began_forgotten = memory.is_forgotten
    if earlier:
        memory.pk, memory.created_at = earlier.pk, earlier.created_at
        Transition.objects.filter(remembrance=earlier).delete()
    for past in history:
        if past.by_hand:
            changes.age_again(memory, past.story_time, clock, history)
            origin: dict[str, Any] = {
                "by_hand": True,
                "author_id": past.author_id,
                "override": past.override,
            }
            values = _redone(memory, past, changes, reworded=reworded)
            changes.record(memory, past.kind, values, past.story_time, past.sequence, **origin)
        elif earlier and memory.learned_at == earlier.learned_at:
            # This character may have been aged past the clock, and stays so.
            changes.age_again(memory, past.story_time + 1, clock, history)
    changes.include(memory, reworded=True)
    if (now := changes.simulation.now) is not None:
        changes.age_again(memory, now, clock, history)
    if earlier and began_forgotten and memory.is_forgotten:  # no transition tells of a blackout
        announce_loss(Remembrance.objects.filter(pk=earlier.pk), Cause.RETCONNED, turn=memory.turn)


def _redone(
    memory: Remembrance, past: Transition, changes: Changes, *, reworded: bool
) -> dict[str, Any]:
    """What the author's change does to the memory as it now is."""
    if past.kind in (Transition.Kind.PINNED, Transition.Kind.RESTORED):
        return pinned()
    if past.kind == Transition.Kind.FORGOTTEN:
        return forgotten(past.after.get("reason", Remembrance.Reason.MANUAL))
    # A move, or a new importance, takes a memory out of the archive but not out of oblivion.
    revives = "tier" in past.after or "state" in past.after
    revived = {"state": State.HELD.value} if revives and memory.state == State.FADED else {}
    if "tier" in past.after:
        tier = Tier(past.after["tier"])
        is_ahead = tier.depth > Tier(memory.tier).depth
        return changes.reworder.entering(memory, tier) | revived if is_ahead else {}
    dropped = {"state", *(OF_THE_OLD_TEXT if reworded else ())}
    values = {name: value for name, value in past.after.items() if name not in dropped}
    return values | revived | ({"gist": ""} if "wording" in values else {})
