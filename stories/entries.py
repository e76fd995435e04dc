"""Writes, edits and deletes story entries, and updates everything that is derived from them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _

from analysis.text.words import normal_form
from core.database import truncate_wal_on_commit
from core.errors import Invalid, NotFound, at_position
from core.models import User
from core.progress import in_steps
from core.ui_language import written_in
from memories import ratings
from memories.attribution import words_of
from memories.changes import Changes
from memories.hearsay import retold
from memories.models import MemoryAtom, Remembrance
from memories.services import aging_runs, retellings
from memories.services.erasure import remove_turns
from memories.services.ingest import form_memories
from memories.services.reading import enqueue_model_work
from memories.services.retcons import rederive
from memories.services.retellings import Prepared
from skills.services.skill_detection import SkillDetector
from stories import waiting_time
from stories.appraisals.queue import enqueue_appraisals
from stories.branches import first_date
from stories.branches.retcon_time import propagate_time_changes
from worlds import turns
from worlds.clock import ClockHistory
from worlds.directory import visible_nodes
from worlds.models import EventType, Node, Simulation, Turn
from worlds.services.factions import expand_factions
from worlds.services.nodes import create_node
from worlds.services.worlds import lock_world
from worlds.turns import AppendedTurns, Draft

REREAD_BATCH_SIZE = 100
MEMORY_FIELDS = [
    *("turn", "atom", "character", "tier", "state", "importance", "event_type"),
    *("via_narrator", "confidence", "salience", "behavioral_relevance", "stance"),
]


def with_memories(entries: QuerySet[Turn]) -> QuerySet[Turn]:
    """Prefetch who remembers each entry. Only the author may see that."""
    held = Remembrance.objects.only(*MEMORY_FIELDS).prefetch_related("character").order_by("pk")
    memories = Prefetch("remembrances", held)
    return entries.select_related("telling__source").prefetch_related(memories)


@transaction.atomic
def write_entries(
    *, simulation: Simulation, story: Node, drafts: Sequence[Draft], author: User | None = None
) -> AppendedTurns:
    """Write all of the entries or none. A batch has the same result as writing them one by one."""
    simulation.lock()
    appended = AppendedTurns([], [])
    # A retelling needs the memories of the entries before it, so those are written first.
    # The same goes for the first dated entry, which moves the entries before it.
    dated = next((n for n, draft in enumerate(drafts) if draft.is_dated), 0)
    starts = [n for n, draft in enumerate(drafts) if n in (0, dated) or draft.retells]
    for start, end in pairwise([*starts, len(drafts)]):
        positions = range(start, end) if len(drafts) > 1 else [None]
        run = _write(simulation, story, drafts[start:end], positions)
        appended.turns.extend(run.turns)
        appended.new.extend(run.new)
    if appended.new:
        enqueue_model_work(simulation, user=author)
    return appended


def _write(
    simulation: Simulation, story: Node, drafts: Sequence[Draft], positions: Sequence[int | None]
) -> AppendedTurns:
    resent = turns.by_external_id(simulation, story, [drafts[0]])
    if drafts[0].external_id not in resent:
        _apply_first_date(simulation, drafts[0])
    prepared = []
    for position, draft in zip(positions, drafts, strict=True):
        with at_position(position):
            is_new = draft.external_id not in resent
            prepared.append(retellings.prepare(simulation, draft) if is_new else Prepared(draft))
    appended = turns.append_turns(simulation, story, [each.draft for each in prepared], positions)
    if appended.new:
        retellings.store(prepared, appended)
        changes = Changes(simulation)
        changes.turns = {entry.turn.sequence: entry.turn for entry in appended.new}
        history = ClockHistory((entry.turn.sequence, entry.clock) for entry in appended.new)
        formed = form_memories(appended.new, changes)
        aging_runs.age(changes, simulation.present, history=history, unsaved=formed)
        SkillDetector(changes.directory).read(
            [(entry.turn, entry.witnesses) for entry in appended.new]
        )
    return appended


def _apply_first_date(simulation: Simulation, draft: Draft) -> None:
    """Move the story to its first time or date before the entry is written, so nothing ages."""
    if (now := simulation.now) is None:
        start = simulation.opening if draft.story_time is None else draft.story_time
        first_date.begin_at(simulation, start)
    elif draft.story_time is not None and draft.is_dated and first_date.is_undated(simulation):
        first_date.rebase(simulation, draft.story_time - now)


@transaction.atomic
def revise_entry(
    *,
    turn: Turn,
    author: User | None = None,
    is_lie: bool | None = None,
    is_relative: bool = False,
    **edits: Any,
) -> Turn:
    """Retcon an entry, so that everything is as if it had always been written this way."""
    turn = _locked(turn)
    simulation = turn.simulation
    if "story_time" in edits:
        _move_entry(turn, edits.pop("story_time"), is_relative=is_relative)
    if "body" in edits:
        waiting_time.follow_rewording(turn, edits["body"])
    if is_lie:
        edits.setdefault("event_type", EventType.TOLD)
    unchanged = [k for k in ("body", "speaker") if k in edits and edits[k] == getattr(turn, k)]
    edits = {name: value for name, value in edits.items() if name not in unchanged}
    # The edit may remove a retelling that had moved the clock.
    with propagate_time_changes(simulation, turn.sequence):
        before = set(turn.witnesses.all())
        witnesses = turns.change_turn(turn, edits)
        retellings.edited(turn, edits, is_lie)
        changes, history = Changes(simulation), ClockHistory.since(simulation, turn.sequence)
        rederive(turn, witnesses, changes, history, arrivals=set(witnesses) - before, author=author)
        changes.save()
        retellings.follow(turn.remembrances.all(), changes, author)
        SkillDetector(changes.directory, turn).read([(turn, witnesses)])
    enqueue_model_work(simulation, user=author)
    return turn


def _move_entry(turn: Turn, time: int, *, is_relative: bool) -> None:
    simulation, had_date = turn.simulation, turn.is_timed and not turn.is_relative
    if not is_relative and first_date.is_undated(simulation):
        first_date.rebase(simulation, time - turn.story_time)
        turn.story_time = time
    with propagate_time_changes(simulation, turn.sequence):
        turns.change_turn(turn, {"story_time": time, "is_relative": is_relative and not had_date})
    retellings.require_in_order(simulation, turn.sequence)


@transaction.atomic
def tell(
    *,
    memory: Remembrance,
    listeners: Sequence[Node],
    content: str = "",
    is_lie: bool | None = None,
    story: Node | None = None,
    story_time: int | None = None,
    is_relative: bool = False,
    author: User | None = None,
) -> Turn:
    """Have a character pass a memory on in a new entry. Altered content is a lie by default."""
    simulation, teller = memory.simulation, memory.character
    lock_world(simulation.world)
    simulation.lock()
    if not set(expand_factions(simulation, listeners)) - {teller}:
        raise Invalid(_("Choose somebody other than the teller."), field="listeners")
    true_wordings = ("", normal_form(retold(memory)), normal_form(memory.full_text))
    is_altered = normal_form(content) not in true_wordings
    draft = Draft(
        body=content if is_altered else "",
        speaker=teller,
        witnesses=listeners,
        story_time=story_time,
        is_relative=is_relative,
        retells=memory.atom_id,
        is_lie=is_altered if is_lie is None else is_lie,
    )
    story = story or _default_story(simulation)
    return write_entries(simulation=simulation, story=story, drafts=[draft], author=author).turns[0]


def _default_story(simulation: Simulation) -> Node:
    if last := simulation.turns.last():
        return last.story
    world, story = simulation.world, visible_nodes(simulation).filter(kind=Node.Kind.STORY).first()
    with written_in(world.language):
        return story or create_node(world=world, kind=Node.Kind.STORY, title=_("Hearsay"))


@transaction.atomic
def set_witness(*, turn: Turn, character: Node, present: bool, author: User | None = None) -> Turn:
    """Add or remove one witness. The others stay as stored, whatever the caller last saw."""
    turn = _locked(turn)
    if character == turn.speaker and not present:
        raise Invalid(_("The speaker always witnesses their own line."), field="witnesses")
    others = [witness for witness in turn.witnesses.all() if witness != character]
    witnesses = [*others, character] if present else others
    return revise_entry(turn=turn, author=author, witnesses=witnesses)


@transaction.atomic
def drop_earlier_wordings(*, turn: Turn) -> None:
    Turn.objects.filter(pk=_locked(turn).pk).update(earlier_wordings=[])
    truncate_wal_on_commit()


def reread_story(*, simulation: Simulation, story: Node, author: User | None = None) -> None:
    """Derive a story's memories again, to pick up names and skills that have been added since.

    Each batch has its own transaction, so that other writers get their turn in between.
    """
    written = simulation.turns.filter(story=story)
    sequences = list(written.values_list("sequence", flat=True))
    for batch in in_steps(sequences, _("Reading the story again"), REREAD_BATCH_SIZE):
        atoms = simulation.atoms.filter(event__turn__in=written.filter(sequence__in=batch))
        texts = map(words_of, atoms.select_related("event", "speaker"))
        ratings.read_ahead(texts, simulation.world.language, wait=True)
        with transaction.atomic():
            simulation.lock()
            changes, history = Changes(simulation), ClockHistory.since(simulation, batch[0])
            entries = turns.with_people(written.filter(sequence__in=batch))
            witnessed = [(turn, list(turn.witnesses.all())) for turn in entries]
            _store_ratings(atoms, simulation.world.language)
            for turn, witnesses in witnessed:
                rederive(turn, witnesses, changes, history)
            changes.save()
            SkillDetector(changes.directory).read(witnessed)
            enqueue_appraisals(simulation, list(atoms.values_list("pk", flat=True)))
            enqueue_model_work(simulation, user=author)


def _store_ratings(atoms: QuerySet[MemoryAtom], language: str) -> None:
    for atom in atoms.select_related("event", "speaker"):
        if rating := ratings.at_hand(words_of(atom), language):
            atoms.filter(pk=atom.pk).update(**ratings.fields_for(rating, of_entry=True))


@transaction.atomic
def delete_entries(
    *, simulation: Simulation, entries: QuerySet[Turn], author: User | None = None
) -> None:
    """Delete entries as if they had never been written. The other entries keep their numbers."""
    simulation.lock()
    to_delete = entries.filter(simulation=simulation)
    if first := to_delete.order_by("sequence").values_list("sequence", flat=True).first():
        with propagate_time_changes(simulation, first):
            remove_turns(to_delete, author)


def _locked(stale: Turn) -> Turn:
    stale.simulation.lock()
    if (turn := stale.simulation.turns.filter(pk=stale.pk).first()) is None:
        raise NotFound
    return turn
