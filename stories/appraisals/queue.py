"""Queues memories for the model to appraise, and works through them scene by scene."""

from collections.abc import Collection
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet

from analysis.text.language_detection import detect
from analysis.text.words import content_words
from claims.services.proposals import propose
from core import jobs
from core.llm import background, structured
from core.llm.connection import Connection
from core.llm.failures import ModelFailure
from memories import signals
from memories.changes import Changes, touch_holders
from memories.constants import DRAWS_ON_EARLIER
from memories.models import MemoryAtom, Statement
from memories.services.judgements import adopt
from memories.services.reading import enqueue_reading
from stories import tasks
from stories.appraisals.checks import (
    Checked,
    Doubt,
    checked,
    confirmed_by,
    for_review,
)
from stories.appraisals.prompts import REVIEW, TASK, Reviews, Verdict
from stories.appraisals.readings import Reading, reading_from
from worlds.directory import Directory
from worlds.models import Simulation

BATCH_SIZE = 10  # After this many, other jobs get their turn.
MIN_WORDS, MAX_LENGTH = 2, 12_000
OF_ANY_MEMORY = ("gist", "category", "triggers", "effects")  # The rest is only for entries.


def enqueue_appraisals(simulation: Simulation, atom_ids: Collection[UUID]) -> None:
    """Queue these memories for appraisal, except those that already have one."""
    if atom_ids and simulation.world.model_reads and background.server():
        unread = MemoryAtom.objects.filter(pk__in=atom_ids, appraisal={})
        unread.update(model_tries=background.TRIES)
        _enqueue_task(simulation)


def appraise_pending(simulation: Simulation) -> None:
    server, waiting = background.server(), simulation.atoms.filter(model_tries__gt=0)
    if server is None or not simulation.world.model_reads:
        waiting.update(model_tries=0)
        return
    # A memory whose call failed waits until the others have had their turn, and then goes alone.
    in_turn = waiting.order_by("-model_tries", "event__sequence").only("model_tries")
    directory, done = Directory(simulation), set[UUID]()
    for first in background.within_time_limit(list(in_turn[:BATCH_SIZE])):
        if first.pk in done or not waiting.filter(pk=first.pk).exists():
            continue
        is_retry = first.model_tries < background.TRIES
        others = waiting.none() if is_retry else waiting.filter(model_tries=background.TRIES)
        reading = reading_from(first, others, directory)
        done.update(ids := [line.atom_id for line in reading.lines])
        try:
            _appraise(reading, directory, server)
        except Exception as error:
            if isinstance(error, ModelFailure) and error.is_outage:
                raise jobs.TryLater from None
            waiting.filter(pk__in=ids).update(model_tries=F("model_tries") - 1)
            if not isinstance(error, ModelFailure):
                raise
    if waiting.filter(model_tries=background.TRIES).exists():
        with transaction.atomic():
            _enqueue_task(simulation)
    elif waiting.exists():
        raise jobs.TryLater


def resume(simulation: Simulation) -> None:
    if simulation.atoms.filter(model_tries__gt=0).exists():
        _enqueue_task(simulation)


def _enqueue_task(simulation: Simulation) -> None:
    background.enqueue(tasks.appraise_memories, simulation.pk, user=simulation.world.owner)


def _appraise(reading: Reading, directory: Directory, server: Connection) -> None:
    simulation, ids = directory.simulation, [line.atom_id for line in reading.lines]
    if not _is_worth_a_call(reading, directory):
        simulation.atoms.filter(pk__in=ids).update(model_tries=0)
        return
    ask = partial(structured.ask, user=simulation.world.owner, connection=server)
    material = reading.material(directory)

    def confirm(doubts: list[Doubt]) -> list[Doubt]:
        return confirmed_by(
            ask(Reviews, REVIEW, for_review(material, doubts), purpose="review"), doubts
        )

    results = checked(ask(Verdict, TASK, material, purpose="reading"), reading, directory, confirm)
    with transaction.atomic():
        simulation.lock()
        # While the model read, an entry may have been deleted, reworded or given other witnesses.
        waiting, changes = (
            simulation.atoms.filter(pk__in=ids, model_tries__gt=0),
            Changes(simulation),
        )
        atoms = waiting.select_related("event__turn", "speaker").defer("embedding").in_bulk()
        if ids[0] in atoms and reading_from(atoms[ids[0]], waiting, changes.directory) == reading:
            _save(
                dict(zip(map(atoms.__getitem__, ids), results, strict=True)), changes, server.label
            )


def _is_worth_a_call(reading: Reading, directory: Directory) -> bool:
    text = " ".join(line.words for line in reading.lines)
    words = content_words(text[:MAX_LENGTH], detect(text, directory.language))
    return len(words) >= MIN_WORDS and len(text) <= MAX_LENGTH


def _save(results: dict[MemoryAtom, Checked], changes: Changes, model: str) -> None:
    judged: dict[MemoryAtom, dict[str, Any]] = {}
    for atom, found in results.items():
        kept = {k: v for k, v in found.appraisal.items() if atom.event.turn or k in OF_ANY_MEMORY}
        judged[atom] = {"appraisal": kept | {"model": model}, "model_tries": 0}
    adopt(judged, changes)
    if any(atom.event.turn for atom in results):
        enqueue_reading(changes.simulation, user=None)
    for atom, found in results.items():
        if turn := atom.event.turn:
            origin: dict[str, Any] = {"supporting_memory_ids": [atom.pk], "model": model}
            propose(turn=turn, asked=[belief | origin for belief in found.beliefs])


def withdraw_what_drew_on_others(atoms: QuerySet[MemoryAtom]) -> None:
    """Take back the words that the model took from earlier lines, and have it read these again."""
    for atom in atoms.filter(appraisal__has_key=DRAWS_ON_EARLIER).select_related("simulation"):
        if statements := list(atom.statements.exclude(model="")):
            signals.statements_dropping.send(Statement, statements=statements)
            atom.statements.exclude(model="").delete()
        gone = ("events", "statements", DRAWS_ON_EARLIER)
        MemoryAtom.objects.filter(pk=atom.pk).update(
            appraisal={name: value for name, value in atom.appraisal.items() if name not in gone},
            unread=max(atom.unread, MemoryAtom.Unread.STATEMENTS),
            model_tries=background.TRIES,
        )
        touch_holders(atom.remembrances.all())
        enqueue_reading(atom.simulation, user=None)
        _enqueue_task(atom.simulation)
