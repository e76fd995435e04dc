"""Measures what the API does not show. Django must be set up before this is imported."""

import statistics
from collections.abc import Iterator, Sequence

import numpy as np
from django.test import Client

from benchmarks.conversations import LabelledChat
from core import accounts, jobs, tokens
from memories.knowledge import Viewpoint, known
from memories.recall.cache import index_of
from memories.recall.query import QueryMatcher
from memories.recall.query_parser import parse_query
from memories.recall.ranking import Ranking
from memories.recall.scores import WEIGHTS
from worlds.directory import Directory
from worlds.models import World


def ingest(conversations: Sequence[LabelledChat]) -> None:
    secret = tokens.issue_token(user=accounts.create_user(username="inside"), name="bench").secret
    client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})
    for conversation in conversations:
        conversation.ingest(lambda path, body: client.post(path, body, "application/json"))
    jobs.run_queued()


def viewpoint_of(conversation: LabelledChat) -> Viewpoint:
    world = World.objects.get(slug=conversation.name)
    return Viewpoint(world.nodes.get(title=conversation.speakers[0]), world.main)


def without_each_signal(conversations: Sequence[LabelledChat]) -> Iterator[tuple[str, float]]:
    choices = {"nothing": WEIGHTS} | {
        signal.__name__: {other: weight for other, weight in WEIGHTS.items() if other is not signal}
        for signal in WEIGHTS
    }
    shares: dict[str, list[float]] = {name: [] for name in choices}
    for talk in conversations:
        viewpoint = viewpoint_of(talk)
        directory, now = Directory(viewpoint.simulation), viewpoint.now
        keys = dict(known(viewpoint).values_list("pk", "turn__external_id"))
        with index_of(viewpoint, directory) as index:
            questions = (parse_query(q, index, directory, (), now) for q, _ in talk.questions)
            askings = [QueryMatcher(index, question, now) for question in questions]
            for name, weights in choices.items():
                best = (index["id"][Ranking(asking, weights).best(10)] for asking in askings)
                shares[name] += talk.shares([keys[pk] for pk in ids] for ids in best)
    return ((name, statistics.mean(found)) for name, found in shares.items())


def separation(conversations: Sequence[LabelledChat]) -> tuple[float, float]:
    """Return the AUC with which importance, and then length, tell evidence from other lines."""
    rows = []
    for conversation in conversations:
        evidence = {key for _text, keys in conversation.questions for key in keys}
        held = known(viewpoint_of(conversation))
        lines = held.values_list("turn__external_id", "importance", "turn__body")
        rows += [(key in evidence, importance, len(body)) for key, importance, body in lines]
    is_evidence, importances, lengths = np.array(rows).T

    def area(scores: np.ndarray) -> float:
        gaps = scores[is_evidence == 1, np.newaxis] - scores[is_evidence == 0]
        return float((np.sign(gaps).mean() + 1) / 2)

    return area(importances), area(lengths)
