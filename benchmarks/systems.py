"""Runs Worldream and its peers on the same conversations."""

import json
import math
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from analysis.text.language import language
from analysis.text.words import terms
from benchmarks.conversations import LabelledChat
from benchmarks.server import running_server

T = TypeVar("T")

K1, B = 1.2, 0.75  # BM25's usual values


@dataclass
class Run:
    shares: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)  # one for each query
    first_seconds: list[float] = field(default_factory=list)  # each conversation's first query
    ingest_seconds: float = 0


def timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def worldream(conversations: Sequence[LabelledChat], **variables: str) -> Run:
    """Run Worldream over HTTP. The ingest time lasts until no job is pending."""
    run = Run()
    with running_server(**variables) as client:
        client.wait_for_embedder()
        for conversation in conversations:
            run.ingest_seconds += timed(partial(conversation.ingest, client.post))[1]
            run.ingest_seconds += timed(client.wait_for_jobs)[1]
            ask = partial(conversation.ask, client.post)
            results = (timed(partial(ask, text)) for text, _ in conversation.questions)
            answers, seconds = zip(*results, strict=True)
            run.shares += conversation.shares(answers)
            run.seconds += seconds
            run.first_seconds.append(seconds[0])
    return run


def mem0(conversations: Sequence[LabelledChat], python: Path, embedder: str) -> Run:
    """Run mem0 in its own process, without HTTP."""
    given = [
        {"name": c.name, "texts": c.texts, "questions": [text for text, _ in c.questions]}
        for c in conversations
    ]
    command = [str(python), "-I", str(Path(__file__).with_name("mem0_peer.py")), embedder]
    measured = json.loads(subprocess.check_output(command, input=json.dumps(given), text=True))
    run = Run()
    for conversation, result in zip(conversations, measured, strict=True):
        run.shares += conversation.shares(result["found"])
        run.seconds += result["times"]
        run.first_seconds.append(result["times"][0])
        run.ingest_seconds += result["ingest"]
    return run


def bm25(conversations: Sequence[LabelledChat]) -> Run:
    run = Run()
    for conversation in conversations:
        lang = language(conversation.language)
        documents = {key: Counter(terms(text, lang)) for key, text in conversation.texts.items()}
        asked = (set(terms(text, lang)) for text, _evidence in conversation.questions)
        run.shares += conversation.shares(_best_ten(documents, wanted) for wanted in asked)
    return run


def _best_ten(documents: dict[str, Counter[str]], wanted: set[str]) -> list[str]:
    mean_length = sum(counts.total() for counts in documents.values()) / len(documents)
    scores: dict[str, float] = dict.fromkeys(documents, 0)
    for term in sorted(wanted):
        holders = {key: counts for key, counts in documents.items() if term in counts}
        rarity = math.log(1 + (len(documents) - len(holders) + 0.5) / (len(holders) + 0.5))
        for key, counts in holders.items():
            damping = K1 * (1 - B + B * counts.total() / mean_length)
            scores[key] += rarity * counts[term] * (K1 + 1) / (counts[term] + damping)
    return sorted(filter(scores.__getitem__, scores), key=lambda key: -scores[key])[:10]
