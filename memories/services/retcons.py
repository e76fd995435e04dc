"""Brings the memories of an edited entry to what they would be, had it always read that way."""

from collections.abc import Container, Sequence
from dataclasses import replace

from analysis.text.words import normal_form
from core.models import User
from memories.changes import Changes, assign, for_change
from memories.models import Event, MemoryAtom, Remembrance, Transition
from memories.services.author_edits import AuthorEdits
from memories.services.erasure import announce_removal
from memories.services.ingest import Impression, impressions_of, remembrance_of, store_atoms
from memories.services.replay import replay
from memories.signals import Cause, announce_loss
from worlds.clock import ClockHistory
from worlds.models import Node, Turn

SOURCE_FIELDS = ["learned_at", "event_type", "told_by_id", "via_narrator", "confidence", "stance"]
WEIGHT_FIELDS = ["importance", "emotional_weight", "tier", "tags", "marks"]
TEXT_FIELDS = ["wording", "gist", "context", "category", "triggers", "effects"]
INITIAL_FIELDS = SOURCE_FIELDS + WEIGHT_FIELDS + TEXT_FIELDS


def rederive(
    turn: Turn,
    witnesses: Sequence[Node],
    changes: Changes,
    clock: ClockHistory,
    *,
    arrivals: Container[Node] = (),
    author: User | None = None,
    is_appraised: bool = False,
) -> None:
    """Derive an entry's memories again. They keep their ids and the author's changes."""
    atom = MemoryAtom.objects.filter(event__turn=turn).select_related("event").first()
    holding = set(turn.remembrances.values_list("character", flat=True))
    narrators = [node for node in changes.directory.narrators if node not in witnesses]
    # A witness from whom the author took the memory does not get it back unasked.
    holders = [w for w in witnesses if atom is None or w.pk in holding or w in arrivals]
    holders += narrators
    if not (turn.makes_memory and (witnesses or narrators)):
        announce_removal(turn.remembrances.all(), Cause.RETCONNED, turn=turn, author=author)
        turn.events.all().delete()
        return
    leaving = turn.remembrances.exclude(character__in=holders)
    announce_removal(leaving, Cause.RETCONNED, turn=turn, author=author)
    leaving.delete()
    [impression], old_summary = impressions_of([turn], changes.directory), atom and atom.summary
    reworded = atom is not None and _is_reworded(atom, impression)
    rows = turn.remembrances.prefetch_related("transitions")
    held = for_change(rows) if reworded else ()
    own = {memory.character_id: AuthorEdits.of(memory, changes) for memory in held}
    if atom:
        atom.appraisal = {} if reworded else atom.appraisal
        impression = impression.appraised(atom.appraisal)
        if atom.is_edited and not reworded:  # The entry may name someone the author removed.
            impression = replace(impression, involved=atom.about)
        _revise_atom(atom, impression, reworded=reworded)
    if reworded:
        announce_loss(turn.remembrances.all(), Cause.RETCONNED, turn=turn, author=author)
    atom = atom or store_atoms([impression])[0]
    existing = {memory.character_id: memory for memory in for_change(rows)}
    for holder, words in own.items():
        for step in existing[holder].transitions.all():
            step.after = words.carried(step.after, atom.summary, changes)
    is_unchanged = not (reworded or is_appraised) and atom.summary == old_summary
    for witness in holders:
        via_narrator = witness in narrators
        memory = remembrance_of(impression, atom, witness, changes, via_narrator=via_narrator)
        earlier = existing.get(witness.pk)
        if earlier and is_unchanged and _has_same_initial_values(memory, earlier):
            changes.include(earlier)  # Its atom may name another place or other people now.
        else:
            _replay(memory, earlier, changes, clock, reworded=reworded)


def _is_reworded(atom: MemoryAtom, impression: Impression) -> bool:
    """Tell whether the speaker or the words have changed. Punctuation and case do not count."""
    has_new_speaker = atom.speaker != impression.atom_fields["speaker"]
    return has_new_speaker or normal_form(atom.event.text) != normal_form(impression.turn.body)


def _revise_atom(atom: MemoryAtom, impression: Impression, *, reworded: bool) -> None:
    turn, fields = impression.turn, dict(impression.atom_fields)
    Event.objects.filter(pk=atom.event_id).update(text=turn.body, story_time=turn.story_time)
    if atom.is_edited and not reworded:
        return
    if atom.summary != fields["summary"]:
        fields |= {"embedding": None, "embedder": ""}
    assign(atom, fields | {"is_edited": False})
    atom.save()
    atom.involved.set(impression.involved)


def _has_same_initial_values(memory: Remembrance, earlier: Remembrance) -> bool:
    initial = {name: getattr(earlier, name) for name in INITIAL_FIELDS}
    for past in reversed(earlier.transitions.all()):
        initial |= past.before
    return all(getattr(memory, name) == initial[name] for name in INITIAL_FIELDS)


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
    changes.include(memory, reworded=True)
    replay(memory, history, changes, clock, reworded=reworded)
    if earlier and began_forgotten and memory.is_forgotten:  # A blackout has no transition.
        announce_loss(Remembrance.objects.filter(pk=earlier.pk), Cause.RETCONNED, turn=memory.turn)
