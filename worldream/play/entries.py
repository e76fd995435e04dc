"""Writing, editing and deleting story entries, with everything that follows from each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _

from core import limits
from core.batches import in_batches
from core.errors import Invalid, NotFound
from core.models import User
from memories.changes import Changes
from memories.models import Remembrance
from memories.services import processing
from memories.services.embedding import owe_embedding
from memories.services.erasure import remove_turns
from memories.services.forming import form_memories
from memories.services.retcons import rederive
from skills.services.noticing import Noticing
from worlds import splitting, turns
from worlds.clock import ClockHistory
from worlds.directory import Directory
from worlds.models import Node, Simulation, Turn
from worlds.turns import Appended, Draft

STRETCH = 100
SHOWN = [
    *("turn", "atom", "character", "tier", "state", "importance", "event_type"),
    *("confidence", "salience", "behavioral_relevance", "stance"),
]


def with_memories(entries: QuerySet[Turn]) -> QuerySet[Turn]:
    """For the author, who may see who remembered what."""
    held = Remembrance.objects.only(*SHOWN).prefetch_related("character").order_by("pk")
    return entries.prefetch_related(Prefetch("remembrances", held))


@transaction.atomic
def write_entries(
    *, simulation: Simulation, story: Node, drafts: Sequence[Draft], author: User | None = None
) -> Appended:
    """All of the entries or none. A batch ends the same as its entries written one by one."""
    simulation.lock()
    appended = turns.append_turns(simulation, story, drafts)
    if appended.new:
        changes = Changes(simulation)
        changes.turns = {entry.turn.sequence: entry.turn for entry in appended.new}
        history = ClockHistory((entry.turn.sequence, entry.clock) for entry in appended.new)
        formed = form_memories(appended.new, changes)
        processing.age(changes, simulation.present, history=history, unsaved=formed)
        Noticing(changes.directory).read([(entry.turn, entry.witnesses) for entry in appended.new])
        owe_embedding(simulation, user=author)
    return appended


def split_draft(draft: Draft, directory: Directory) -> list[Draft]:
    """One long text as many entries, each with the draft's witnesses, time and scene."""
    pieces = splitting.split(draft.body, directory.character_named)
    if len(pieces) > limits.ENTRIES_PER_PASTE:
        detail = _("This would make more than %d entries. Paste it in parts.")
        raise Invalid(detail % limits.ENTRIES_PER_PASTE, field="body")
    drafts = []
    for text, speaker, is_heading in pieces:
        if speaker:
            drafts.append(replace(draft, body=text, type=Turn.Type.DIALOG, speaker=speaker))
        elif is_heading and draft.speaker is None:
            drafts.append(replace(draft, body=text, type=Turn.Type.NOTE))
        else:
            drafts.append(replace(draft, body=text))
    return drafts or [draft]


@transaction.atomic
def revise_entry(*, turn: Turn, author: User | None = None, **edits: Any) -> Turn:
    turn = _locked(turn)
    simulation = turn.simulation
    before = set(turn.witnesses.all())
    witnesses = turns.change_turn(turn, edits)
    changes = Changes(simulation)
    history = ClockHistory.since(simulation, turn.sequence)
    rederive(turn, witnesses, changes, history, arrivals=set(witnesses) - before, author=author)
    changes.save()
    Noticing(changes.directory).read([(turn, witnesses)])
    if "story_time" in edits:
        processing.age(changes, simulation.present)
    owe_embedding(simulation, user=author)
    return turn


@transaction.atomic
def set_witness(*, turn: Turn, character: Node, present: bool, author: User | None = None) -> Turn:
    """Change one witness, leaving the others as they are now, whatever the caller last saw."""
    turn = _locked(turn)
    if character == turn.speaker and not present:
        raise Invalid(_("The speaker always witnesses their own line."), field="witnesses")
    others = [witness for witness in turn.witnesses.all() if witness != character]
    return revise_entry(
        turn=turn, author=author, witnesses=[*others, character] if present else others
    )


def reread_story(*, simulation: Simulation, story: Node, author: User | None = None) -> None:
    """Derive a story's memories again, to pick up names and skills that have been added since.

    It goes in stretches, each whole in itself, so that other writers get their turn in between.
    """
    written = simulation.turns.filter(story=story)
    sequences = list(written.values_list("sequence", flat=True))
    history = ClockHistory.since(simulation, 1)
    for some in in_batches(sequences, STRETCH):
        with transaction.atomic():
            simulation.lock()
            changes = Changes(simulation)
            stretch = turns.with_people(written.filter(sequence__in=some))
            witnessed = [(turn, list(turn.witnesses.all())) for turn in stretch]
            for turn, witnesses in witnessed:
                rederive(turn, witnesses, changes, history)
            changes.save()
            Noticing(changes.directory).read(witnessed)
            owe_embedding(simulation, user=author)


@transaction.atomic
def delete_entries(
    *, simulation: Simulation, entries: QuerySet[Turn], author: User | None = None
) -> None:
    """The clock stays where it is, and the other entries keep their numbers."""
    simulation.lock()
    remove_turns(entries.filter(simulation=simulation), author)


def _locked(stale: Turn) -> Turn:
    stale.simulation.lock()
    if (turn := stale.simulation.turns.filter(pk=stale.pk).first()) is None:
        raise NotFound
    return turn
