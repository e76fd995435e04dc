"""Queues memories for the model to appraise, and works through them with one call each."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet

from analysis.text.words import content_words
from claims.services.proposals import propose
from core import jobs
from core.llm import background, structured
from core.llm.client import ModelFailure
from core.llm.connection import Connection
from memories.analyses import StoredText, language_of
from memories.attribution import split_speech
from memories.changes import Changes
from memories.models import MemoryAtom, Remembrance
from memories.services.judgements import adopt
from memories.services.reading import enqueue_reading
from stories import tasks
from stories.appraisals.prompts import TASK, AppraisalInput, Verdict
from worlds.directory import Directory
from worlds.models import EventType, Node, Simulation, Turn

BATCH_SIZE = 10  # After this many, other jobs get their turn.
MIN_WORDS, MAX_LENGTH = 2, 12_000
LOOKBACK_ENTRIES = 20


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
    # A memory whose call failed waits until the others have had their turn.
    in_turn = waiting.order_by("-model_tries", "event__sequence").values_list("pk", "model_tries")
    for atom_id, _tries in background.within_time_limit(in_turn[:BATCH_SIZE]):
        try:
            _appraise(simulation, waiting.filter(pk=atom_id), server)
        except Exception as error:
            if isinstance(error, ModelFailure) and error.is_outage:
                raise jobs.TryLater from None
            waiting.filter(pk=atom_id).update(model_tries=F("model_tries") - 1)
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


def _appraise(simulation: Simulation, row: QuerySet[MemoryAtom], server: Connection) -> None:
    row = row.select_related("event__turn", "speaker").defer("embedding")
    if (atom := row.first()) is None:
        return
    passage, owner = _input_for(atom, Directory(simulation)), simulation.world.owner
    lang = language_of(StoredText.of(atom), passage.directory)
    words = content_words(passage.words[:MAX_LENGTH], lang)
    if len(words) < MIN_WORDS or len(passage.words) > MAX_LENGTH:
        row.update(model_tries=0)
        return
    verdict = structured.ask(
        Verdict, TASK, passage.material, purpose="reading", user=owner, connection=server
    )
    with transaction.atomic():
        simulation.lock()
        # While the model read, the entry may have been deleted, reworded or given other witnesses.
        if (now := row.first()) and now.summary == atom.summary:
            _save_verdict(now, verdict, Changes(simulation), server.label)


def _save_verdict(atom: MemoryAtom, verdict: Verdict, changes: Changes, model: str) -> None:
    passage, turn = _input_for(atom, changes.directory), atom.event.turn
    made = passage.appraisal(verdict, with_events=turn is not None)
    values: dict[str, Any] = {"appraisal": made | {"model": model}, "model_tries": 0}
    adopt({atom: values}, changes)
    if turn:
        enqueue_reading(changes.simulation, user=None)
        origin: dict[str, Any] = {"supporting_memory_ids": [atom.pk], "model": model}
        propose(turn=turn, asked=[belief | origin for belief in passage.beliefs(verdict)])


def _input_for(atom: MemoryAtom, directory: Directory) -> AppraisalInput:
    speaker, turn = atom.speaker, atom.event.turn
    words = split_speech(atom.summary, speaker.title if speaker else None)[1]
    visible = _visible_witnesses(turn, directory) if turn else []
    figures = filter(None, [speaker, *directory.names.things_in(words), *visible])
    clear = atom.remembrances.filter(wording="", reason="", via_narrator=False, is_set_aside=False)
    clear = clear.exclude(event_type=EventType.DREAMED).exclude(stance=Remembrance.Stance.DENY)
    witness_ids = clear.order_by("pk").values_list("character", flat=True)
    witnesses = [directory.nodes[pk] for pk in witness_ids]
    return AppraisalInput(words, speaker, list(dict.fromkeys(figures)), witnesses, directory)


def _visible_witnesses(turn: Turn, directory: Directory) -> list[Node]:
    """Return the witnesses whom all the others have heard speak. The rest may be hiding."""
    present = set(turn.witnesses.all())
    recent = (turn.sequence - LOOKBACK_ENTRIES, turn.sequence)
    earlier = Turn.objects.filter(scene=turn.scene_id, sequence__range=recent, set_aside_at=None)
    lines = earlier.filter(speaker__in=present).only("speaker").prefetch_related("witnesses")
    heard = (line.speaker_id for line in lines if present <= set(line.witnesses.all()))
    return [directory.nodes[pk] for pk in heard if pk]
