"""Has the model read the memories that wait for it, one call each."""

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
from memories.services.appraisals import adopt
from stories import tasks
from stories.appraisals.prompts import TASK, Passage, Verdict
from worlds.directory import Directory
from worlds.models import EventType, Node, Simulation, Turn

AT_ONCE = 10  # then other work gets its turn
FEWEST_WORDS, MOST_CHARACTERS = 2, 12_000
LOOKING_BACK = 20  # entries


def owe_reading(simulation: Simulation, atom_ids: Collection[UUID]) -> None:
    """Those that the model has read already are not read again."""
    if atom_ids and simulation.world.model_reads and background.server():
        unread = MemoryAtom.objects.filter(pk__in=atom_ids, appraisal={})
        unread.update(model_tries=background.TRIES)
        _go_on(simulation)


def read_waiting(simulation: Simulation) -> None:
    server, waiting = background.server(), simulation.atoms.filter(model_tries__gt=0)
    if server is None or not simulation.world.model_reads:
        waiting.update(model_tries=0)
        return
    # One that has failed waits until the others have had their turn.
    in_turn = waiting.order_by("-model_tries", "event__sequence").values_list("pk", "model_tries")
    for atom_id, _tries in background.for_a_while(in_turn[:AT_ONCE]):
        try:
            _read(simulation, waiting.filter(pk=atom_id), server)
        except Exception as error:
            if isinstance(error, ModelFailure) and error.is_outage:
                raise jobs.TryLater from None
            waiting.filter(pk=atom_id).update(model_tries=F("model_tries") - 1)
            if not isinstance(error, ModelFailure):
                raise
    if waiting.filter(model_tries=background.TRIES).exists():
        with transaction.atomic():
            _go_on(simulation)
    elif waiting.exists():
        raise jobs.TryLater


def resume(simulation: Simulation) -> None:
    if simulation.atoms.filter(model_tries__gt=0).exists():
        _go_on(simulation)


def _go_on(simulation: Simulation) -> None:
    background.enqueue(tasks.appraise_memories, simulation.pk, user=simulation.world.owner)


def _read(simulation: Simulation, row: QuerySet[MemoryAtom], server: Connection) -> None:
    row = row.select_related("event__turn", "speaker").defer("embedding")
    if (atom := row.first()) is None:
        return
    passage, owner = _passage(atom, Directory(simulation)), simulation.world.owner
    spoken = language_of(StoredText.of(atom), passage.directory)
    words = content_words(passage.words[:MOST_CHARACTERS], spoken)
    if len(words) < FEWEST_WORDS or len(passage.words) > MOST_CHARACTERS:
        row.update(model_tries=0)
        return
    verdict = structured.ask(
        Verdict, TASK, passage.material, purpose="reading", user=owner, connection=server
    )
    with transaction.atomic():
        simulation.lock()
        # While the model read, the entry may have been deleted, reworded or given other witnesses.
        if (now := row.first()) and now.summary == atom.summary:
            _take_in(now, verdict, Changes(simulation), server.label)


def _take_in(atom: MemoryAtom, verdict: Verdict, changes: Changes, model: str) -> None:
    passage, turn = _passage(atom, changes.directory), atom.event.turn
    made = passage.appraisal(verdict, with_events=turn is not None)
    adopt(atom, made | {"model": model}, changes)
    if turn:
        origin: dict[str, Any] = {"supporting_memory_ids": [atom.pk], "model": model}
        propose(turn=turn, asked=[belief | origin for belief in passage.beliefs(verdict)])


def _passage(atom: MemoryAtom, directory: Directory) -> Passage:
    speaker, turn = atom.speaker, atom.event.turn
    words = split_speech(atom.summary, speaker.title if speaker else None)[1]
    named = directory.names.things_in(words)
    figures = filter(None, [speaker, *named, *(_in_plain_view(turn, directory) if turn else ())])
    clear = atom.remembrances.filter(wording="", reason="", via_narrator=False, is_set_aside=False)
    clear = clear.exclude(event_type=EventType.DREAMED).exclude(stance=Remembrance.Stance.DENY)
    witnesses = [
        directory.nodes[pk] for pk in clear.order_by("pk").values_list("character", flat=True)
    ]
    return Passage(words, speaker, list(dict.fromkeys(figures)), witnesses, directory)


def _in_plain_view(turn: Turn, directory: Directory) -> list[Node]:
    """The witnesses whom all the others have heard speak. Any other may be listening unseen."""
    present = set(turn.witnesses.all())
    earlier = Turn.objects.filter(
        scene=turn.scene_id, sequence__range=(turn.sequence - LOOKING_BACK, turn.sequence)
    )
    lines = (
        earlier.filter(speaker__in=present, set_aside_at=None)
        .only("speaker")
        .prefetch_related("witnesses")
    )
    heard = (line.speaker_id for line in lines if present <= set(line.witnesses.all()))
    return [directory.nodes[pk] for pk in heard if pk]
