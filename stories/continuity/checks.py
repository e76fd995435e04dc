"""Keeps a row for each entry's check, and brings those up to date that a change has touched."""

import time
from functools import cache, partial

from django.db import transaction

from analysis.meaning.reliance import RelianceJudge
from core import embedder, jobs
from core.batches import in_batches
from memories.services.reading import unread
from stories import tasks
from stories.continuity.by_entailment import EntailmentCheck
from stories.continuity.knowledge import Finding, KnowledgeCheck
from stories.continuity.queue import new_turns
from stories.continuity.states import StateCheck
from stories.models import ContinuityCheck
from worlds.directory import Directory
from worlds.models import Simulation, Turn

BATCH = 25
TURN_SECONDS = 10  # After this long, other jobs get their turn.


def check_entries(*, simulation: Simulation) -> None:
    """Check what is due. While entries are unread it does nothing, as their reading queues it."""
    if embedder.current() and unread().filter(simulation=simulation).exists():
        return
    _add_rows(simulation)
    directory, until = Directory(simulation), time.monotonic() + TURN_SECONDS
    due = simulation.continuity_checks.filter(changes__gt=0).order_by("turn__sequence")
    # The counts are read first, so that any later change leaves its row due.
    seen, by_model = dict(due.values_list("pk", "changes")), cache(partial(_model_check, directory))
    finders = KnowledgeCheck(directory, by_model), StateCheck(directory, by_model)
    for ids in in_batches(list(seen), BATCH):
        rows = list(due.filter(pk__in=ids).select_related("turn__speaker"))
        turns = [row.turn for row in rows if _is_told(row.turn)]
        found = dict(each for finder in finders for each in finder.findings(turns))
        with transaction.atomic():
            _store(simulation, {row: found.get(row.turn) for row in rows}, seen)
            if time.monotonic() > until:
                jobs.continue_later(tasks.check_continuity, simulation.pk)
                return


def _is_told(turn: Turn) -> bool:
    is_narrators = turn.type == Turn.Type.DIALOG and turn.speaker and turn.speaker.is_narrator
    return not (turn.is_set_aside or turn.type == Turn.Type.NOTE or is_narrators)


def _model_check(directory: Directory) -> EntailmentCheck | None:
    if embedder.current() is None:
        return None
    encoder, entailment = embedder.reading_model(wait=True), embedder.entailment_model(wait=True)
    if encoder is None or entailment is None:
        raise jobs.TryLater
    return EntailmentCheck(directory, RelianceJudge(encoder, entailment))


def _add_rows(simulation: Simulation) -> None:
    while new_turns(simulation).exists():
        with transaction.atomic():
            simulation.lock()
            ids = new_turns(simulation).order_by("sequence").values_list("pk", flat=True)[:2000]
            ContinuityCheck.objects.bulk_create(
                ContinuityCheck(simulation=simulation, turn_id=pk) for pk in ids
            )


def _store(
    simulation: Simulation, found: dict[ContinuityCheck, Finding | None], seen: dict[int, int]
) -> None:
    simulation.lock()
    now = simulation.continuity_checks.filter(pk__in=[row.pk for row in found])
    current = {pk for pk, changes in now.values_list("pk", "changes") if changes == seen[pk]}
    now.filter(pk__in=current).update(changes=0, atom=None, kind="")
    for row, finding in found.items():
        if finding and row.pk in current and simulation.atoms.filter(pk=finding.atom).exists():
            now.filter(pk=row.pk).update(atom=finding.atom, kind=finding.kind)
