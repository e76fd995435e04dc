"""Changes who speaks and who hears in many entries at once."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Min, Q, QuerySet
from django.utils.translation import gettext as _

from core.bulk_writes import set_each, update_each
from core.errors import NotFound, require_editable
from core.models import User
from core.progress import in_steps
from memories.changes import Changes
from memories.models import Remembrance, Telling
from memories.services import retellings
from memories.services.reading import enqueue_model_work
from memories.services.retcons import Retcon, rederive_all
from skills.models import Revision
from skills.services.skill_detection import SkillDetector
from stories.branches.retcon_time import propagate_time_changes
from worlds import turns
from worlds.clock import ClockHistory
from worlds.models import Node, Simulation, Turn

EDITABLE = {"speaker", "type", "witnesses", "is_guessed"}
SAVED_FIELDS = ["speaker", "type", "is_guessed", "speaker_implied", "former_speaker"]

Edits = Mapping[UUID, Mapping[str, Any]]


@transaction.atomic
def revise_entries(*, simulation: Simulation, edits: Edits, author: User | None = None) -> None:
    """Retcon all of these entries or none, with the same result as `revise_entry` on each.

    An empty edit only derives its entry again. New `witnesses` are no longer a guess, unless the
    edit has `is_guessed`.
    """
    simulation.lock()
    for edit in edits.values():
        require_editable(edit, EDITABLE)
    entries = simulation.turns.filter(pk__in=list(edits))
    ids = list(entries.values_list("pk", flat=True))
    if len(ids) < len(edits):
        raise NotFound
    if not ids:
        return
    first = entries.aggregate(first=Min("sequence"))["first"]
    # An edit may remove a retelling that had moved the clock.
    with propagate_time_changes(simulation, first), without_new_appraisals(simulation):
        changes, history = Changes(simulation), ClockHistory.since(simulation, first)
        for batch in in_steps(ids, _("Correcting entries")):
            retcons = _save_edits(turns.with_people(entries.filter(pk__in=batch)), edits)
            rederive_all(retcons, changes, history, author=author)
            changes.save()
            retellings.follow(Remembrance.objects.filter(turn__in=batch), changes, author)
            _read_skills(retcons, changes)
    enqueue_model_work(simulation, user=author)


def replacing(turn: Turn, old: Node, new: Node | None) -> dict[str, Any]:
    """Return the edit that puts another character, or nobody, in a witness's place."""
    implied = turn.speaker if turn.speaker_implied else None
    stated = (new if node == old else node for node in turn.witnesses.all() if node != implied)
    edit = {"witnesses": list(filter(None, stated)), "is_guessed": turn.is_guessed}
    return edit | {"speaker": new} if turn.speaker == old else edit


def naming(node: Node) -> Q:
    """Return a filter for the entries whose memories are about a node."""
    return Q(pk__in=node.involving_atoms.values("event__turn"))


@contextmanager
def without_new_appraisals(simulation: Simulation) -> Iterator[None]:
    """Keep unappraised memories from the language model, as a call for each costs too much."""
    asked = list(simulation.atoms.exclude(appraisal={}, model_tries=0).values_list("pk", flat=True))
    yield
    simulation.atoms.filter(model_tries__gt=0).exclude(pk__in=asked).update(model_tries=0)


def _save_edits(entries: QuerySet[Turn], edits: Edits) -> list[Retcon]:
    retcons, revoiced = [], set()
    for turn in entries:
        edit, before = dict(edits[turn.pk]), set(turn.witnesses.all())
        is_guessed = edit.pop("is_guessed", None)
        if edit.get("speaker", turn.speaker) == turn.speaker:
            edit.pop("speaker", None)
        else:
            revoiced.add(turn)
        witnesses = turns.apply_edit(turn, edit)
        turn.is_guessed = turn.is_guessed if is_guessed is None else is_guessed
        retcons.append(Retcon(turn, witnesses, set(witnesses) - before))
    update_each(Turn, [retcon.turn for retcon in retcons], SAVED_FIELDS)
    set_each(Turn, "witnesses", {turn.pk: witnesses for turn, witnesses, _arrivals in retcons})
    for telling in Telling.objects.filter(turn__in=revoiced).select_related("turn"):
        retellings.edited(telling.turn, ["speaker"], None)
    return retcons


def _read_skills(retcons: Sequence[Retcon], changes: Changes) -> None:
    """Record the skill uses again. Which skills count depends on each entry's place in time."""
    simulation = changes.simulation
    skilled = set(simulation.skills.values_list("character", flat=True))
    if not skilled:
        return
    entries = simulation.turns.filter(pk__in=[retcon.turn.pk for retcon in retcons])
    relevant = entries.filter(Q(witnesses__in=skilled) | Q(practices__isnull=False))
    ids = set(relevant.values_list("pk", flat=True))
    showing = set(entries.filter(practices__isnull=False).values_list("pk", flat=True))
    revised = Revision.objects.filter(simulation=simulation).values_list("sequence", flat=True)
    moments = sorted({*simulation.skills.values_list("sequence", flat=True), *revised})
    # Entries share a detector if no skill changed between them, and they showed none before.
    groups: dict[UUID | int, list[tuple[Turn, Sequence[Node]]]] = defaultdict(list)
    for turn, witnesses, _arrivals in retcons:
        if turn.pk in ids:
            key = turn.pk if turn.pk in showing else bisect_left(moments, turn.sequence)
            groups[key].append((turn, witnesses))
    for group in groups.values():
        SkillDetector(changes.directory, group[0][0]).read(group)
