"""Brings the memories of edited entries to what they would be, had they always read that way."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Prefetch

from analysis.text.words import normal_form
from core.bulk_writes import set_each, update_each
from core.models import User
from memories import ratings
from memories.changes import Changes, assign, delete_transitions, for_change
from memories.models import Event, MemoryAtom, Remembrance, Statement, Transition
from memories.services.author_edits import AuthorEdits
from memories.services.erasure import announce_removal
from memories.services.ingest import Impression, impressions_of, remembrance_of, store_atoms
from memories.services.replay import replay
from memories.signals import Cause, announce_loss
from worlds.clock import ClockHistory
from worlds.models import Node, Turn

SOURCE_FIELDS = ["learned_at", "event_type", "told_by_id", "via_narrator", "confidence", "stance"]
WEIGHT_FIELDS = ["importance", "emotional_weight", "tier", "tags", "marks", "is_unrated"]
TEXT_FIELDS = ["wording", "gist", "context", "category", "triggers", "effects"]
INITIAL_FIELDS = SOURCE_FIELDS + WEIGHT_FIELDS + TEXT_FIELDS
ATOM_FIELDS = [field.name for field in MemoryAtom._meta.fields if not field.primary_key]


class Retcon(NamedTuple):
    turn: Turn
    witnesses: Sequence[Node]
    arrivals: Container[Node] = ()  # These have only now become witnesses.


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
    retcons = [Retcon(turn, witnesses, arrivals)]
    rederive_all(retcons, changes, clock, author=author, is_appraised=is_appraised)


def rederive_all(
    retcons: Sequence[Retcon],
    changes: Changes,
    clock: ClockHistory,
    *,
    author: User | None = None,
    is_appraised: bool = False,
) -> None:
    """Do what `rederive` does for many entries, which share their queries."""
    cause = retcons[0].turn if len(retcons) == 1 else None  # A belief's audit names this entry.
    ratings.keep_first_values(MemoryAtom.objects.filter(event__turn__in=[r.turn for r in retcons]))
    holders = _settle_holders(retcons, changes, cause, author)
    turns = [retcon.turn for retcon in retcons if retcon.turn in holders]
    atoms, rows = _atoms_of(turns), Remembrance.objects.filter(turn__in=turns)
    impressions = impressions_of(turns, changes.directory)
    known = [(atoms[each.turn.pk], each) for each in impressions if each.turn.pk in atoms]
    reworded = {atom.pk for atom, impression in known if _is_reworded(atom, impression)}
    held = for_change(rows.filter(atom__in=reworded).prefetch_related("transitions"))
    own = {memory.pk: AuthorEdits.of(memory, changes) for memory in held}
    summaries = {atom.pk: atom.summary for atom in atoms.values()}
    revised = [(atom, _revise_atom(atom, each, atom.pk in reworded)) for atom, each in known]
    _save_atoms(list(atoms.values()))
    announce_loss(rows.filter(atom__in=reworded), Cause.RETCONNED, turn=cause, author=author)
    Statement.objects.filter(atom__in=reworded).delete()
    new = [each for each in impressions if each.turn.pk not in atoms]
    existing = _with_carried_edits(for_change(rows.prefetch_related("transitions")), own, changes)
    witnesses = {retcon.turn: retcon.witnesses for retcon in retcons}
    replaced: list[Transition] = []
    for atom, impression in [*revised, *zip(store_atoms(new), new, strict=True)]:
        is_reworded = atom.pk in reworded
        is_unchanged = not (is_reworded or is_appraised) and atom.summary == summaries.get(atom.pk)
        for holder in holders[impression.turn]:
            via_narrator = holder not in witnesses[impression.turn]
            memory = remembrance_of(impression, atom, holder, changes, via_narrator=via_narrator)
            earlier = existing.get((atom.pk, holder.pk))
            if earlier and is_unchanged and _has_same_initial_values(memory, earlier):
                changes.include(earlier)  # Its atom may name another place or other people now.
            else:
                replaced += _replay(memory, earlier, changes, clock, reworded=is_reworded)
    delete_transitions(replaced)


def _settle_holders(
    retcons: Sequence[Retcon], changes: Changes, cause: Turn | None, author: User | None
) -> dict[Turn, list[Node]]:
    """Delete the memories that are lost, and return who holds each entry that still leaves one."""
    turns, narrators = [retcon.turn for retcon in retcons], changes.directory.narrators
    derived = set(MemoryAtom.objects.filter(event__turn__in=turns).values_list("event__turn"))
    rows = Remembrance.objects.filter(turn__in=turns)
    holding: dict[UUID | None, dict[UUID, int]] = defaultdict(dict)
    for pk, turn_id, character in rows.values_list("pk", "turn", "character"):
        holding[turn_id][character] = pk
    holders: dict[Turn, list[Node]] = {}
    leaving: list[int] = []
    for turn, witnesses, arrivals in retcons:
        held, is_new = holding[turn.pk], (turn.pk,) not in derived
        if turn.makes_memory and (witnesses or narrators):
            # A witness from whom the author took the memory does not get it back unasked.
            holders[turn] = [w for w in witnesses if is_new or w.pk in held or w in arrivals]
            holders[turn] += [node for node in narrators if node not in witnesses]
        staying = {node.pk for node in holders.get(turn, ())}
        leaving += [pk for character, pk in held.items() if character not in staying]
    lost = Remembrance.objects.filter(pk__in=leaving)
    announce_removal(lost, Cause.RETCONNED, turn=cause, author=author)
    lost.delete()
    Event.objects.filter(turn__in=[turn for turn in turns if turn not in holders]).delete()
    # An entry that repeated a lost memory has just been deleted.
    left = set(Turn.objects.filter(pk__in=[turn.pk for turn in holders]).values_list("pk"))
    return {turn: nodes for turn, nodes in holders.items() if (turn.pk,) in left}


def _atoms_of(turns: Sequence[Turn]) -> dict[UUID | None, MemoryAtom]:
    atoms = MemoryAtom.objects.filter(event__turn__in=turns).select_related("event", "speaker")
    about: Prefetch[Any] = Prefetch("involved", to_attr="about")
    with_nodes = atoms.prefetch_related(about)
    return {atom.event.turn_id: atom for atom in with_nodes}


def _is_reworded(atom: MemoryAtom, impression: Impression) -> bool:
    """Tell whether the speaker or the words have changed. Punctuation and case do not count."""
    has_new_speaker = atom.speaker != impression.atom_fields["speaker"]
    return has_new_speaker or normal_form(atom.event.text) != normal_form(impression.turn.body)


def _revise_atom(atom: MemoryAtom, impression: Impression, reworded: bool) -> Impression:
    """Update an atom without saving it, and return the impression with what the atom adds."""
    atom.event.text, atom.event.story_time = impression.turn.body, impression.turn.story_time
    atom.appraisal = {} if reworded else atom.appraisal
    impression = impression if reworded else impression.with_judgements_of(atom)
    if atom.is_edited and not reworded:  # The entry may name someone the author removed.
        atom.unread = impression.atom_fields["unread"]
        return replace(impression, involved=atom.about)
    if atom.summary != impression.atom_fields["summary"]:
        atom.embedding, atom.embedder = None, ""
    assign(atom, impression.atom_fields | {"is_edited": False, "about": impression.involved})
    return impression


def _save_atoms(atoms: Sequence[MemoryAtom]) -> None:
    update_each(Event, [atom.event for atom in atoms], ["text", "story_time"])
    update_each(MemoryAtom, atoms, ATOM_FIELDS)
    set_each(MemoryAtom, "involved", {atom.pk: atom.about for atom in atoms})


def _with_carried_edits(
    memories: Sequence[Remembrance], own: Mapping[int, AuthorEdits], changes: Changes
) -> dict[tuple[UUID, UUID], Remembrance]:
    """Fit the author's edits to the new text, and index the memories by atom and holder."""
    for memory in memories:
        for step in memory.transitions.all() if memory.pk in own else ():
            step.after = own[memory.pk].carried(step.after, memory.atom.summary, changes)
    return {(memory.atom_id, memory.character_id): memory for memory in memories}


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
) -> list[Transition]:
    """Give a new memory the place and history of the earlier one. Return the steps to delete."""
    history = list(earlier.transitions.all()) if earlier else []
    began_forgotten = memory.is_forgotten
    if earlier:
        memory.pk, memory.created_at = earlier.pk, earlier.created_at
    changes.include(memory, reworded=True)
    replay(memory, history, changes, clock, reworded=reworded)
    if earlier and began_forgotten and memory.is_forgotten:  # A blackout has no transition.
        announce_loss(Remembrance.objects.filter(pk=earlier.pk), Cause.RETCONNED, turn=memory.turn)
    return history
