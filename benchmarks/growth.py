"""Measures how the time of a query grows with the number of one character's memories.

Django must be set up before this is imported. The memories repeat LoCoMo's lines, each with a
made-up word of its own, and are written straight to the database.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from statistics import median
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction

from benchmarks.conversations import LabelledChat
from benchmarks.server import Client, running_server
from benchmarks.systems import timed
from core import accounts, embedder
from core.batches import in_batches
from memories import analyses
from memories.changes import touch
from memories.models import Event, MemoryAtom, Remembrance
from memories.services.ingest import initial_values
from worlds.calendar import HOUR
from worlds.directory import Directory
from worlds.models import Node, Scene, Turn
from worlds.services import nodes, worlds

SIZES = (1_000, 10_000, 100_000)
LINES_PER_SCENE = 20
QUERIES, ADDITIONS = 200, 20
LETTERS = str.maketrans("0123456789", "bakedinoru")


class Growth(NamedTuple):
    size: int
    seconds: list[float]  # the usual query, a query just after adding a memory, and the first one
    megabytes: float


def measure(conversations: Sequence[LabelledChat]) -> Iterator[Growth]:
    if (engine := embedder.current()) is None or not engine.load(download=True):
        raise RuntimeError("This takes the embedder.")
    lines = [(e["speaker"], e["body"]) for c in conversations for e in c.entries]
    vectors = map(embedder.to_bytes, engine.embed([": ".join(line) for line in lines]))
    embedded = [(*line, vector) for line, vector in zip(lines, vectors, strict=True)]
    questions = [text for conversation in conversations for text, _ in conversation.questions]
    for size in SIZES:
        _fill(size, embedded, engine.name)
    with running_server(WORLDREAM_DATA_DIR=str(settings.DATA_DIR)) as client:
        client.wait_for_embedder()
        for size in SIZES:
            yield _time(client, size, questions[:: max(1, len(questions) // QUERIES)])


def _time(client: Client, size: int, questions: list[str]) -> Growth:
    def ask(query: str) -> str:
        return str(client.post(f"/api/nodes/listener/recall?world=size-{size}", {"query": query}))

    first, *usual = (timed(partial(ask, question))[1] for question in questions)
    after_adding = []
    for number, question in enumerate(questions[:ADDITIONS]):
        body = f"{question} Zebra{number}."
        entry = {"body": body, "witnesses": ["listener"]}
        client.post(f"/api/nodes/talk/entries?world=size-{size}", entry)
        answer, seconds = timed(partial(ask, body))
        if f"Zebra{number}." not in answer:
            raise RuntimeError("A query did not see the memory that was just added.")
        after_adding.append(seconds)
        client.wait_for_jobs()
    return Growth(size, [median(usual), median(after_adding), first], client.peak_megabytes())


@transaction.atomic
def _fill(size: int, lines: list[tuple[str, str, bytes]], model: str) -> None:
    owner = accounts.find_user("bench") or accounts.create_user(username="bench")
    world = worlds.create_world(owner=owner, title=f"size-{size}", forgetting=False)
    story = nodes.create_node(world=world, kind=Node.Kind.STORY, title="Talk")
    names = ["Listener", *dict.fromkeys(speaker for speaker, *_rest in lines)]
    cast = {n: nodes.create_node(world=world, kind=Node.Kind.CHARACTER, title=n) for n in names}
    run = world.main
    scenes = Scene.objects.bulk_create(
        Scene(simulation=run, story=story, name=str(n)) for n in range(size // LINES_PER_SCENE + 1)
    )
    for some in in_batches(list(enumerate(islice(cycle(lines), size), start=1))):
        turns, events, atoms, held = [], [], [], []
        for number, (name, body, vector) in some:
            text = f"{body} Q{str(number).translate(LETTERS)}."
            when = {"simulation": run, "story_time": number * HOUR}
            scene = scenes[number // LINES_PER_SCENE]
            turns.append(Turn(story=story, scene=scene, sequence=number, body=text, **when))
            events.append(Event(turn=turns[-1], text=text, **when))
            said = {"summary": f"{name}: {text}", "speaker": cast[name], "event": events[-1]}
            atoms.append(MemoryAtom(simulation=run, embedding=vector, embedder=model, **said))
            whose = {"simulation": run, "character": cast["Listener"], "atom": atoms[-1]}
            dated = {"turn": turns[-1], "sequence": number, "learned_at": number * HOUR}
            held.append(
                Remembrance(state="faded", **whose, **dated, **initial_values("observed", 4, 4))
            )
        analyses.attach(atoms, Directory(run))
        link = MemoryAtom.involved.through
        links = [link(memoryatom_id=atom.pk, node_id=atom.speaker_id) for atom in atoms]
        tables: list[list[Any]] = [turns, events, atoms, held, links]
        for rows in tables:
            type(rows[0]).objects.bulk_create(rows)
    run.last_sequence, run.story_time = size, size * HOUR
    run.save()
    touch([(run.pk, cast["Listener"].pk)])
