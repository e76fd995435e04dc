"""Measures tone on public corpora, and cues, requests and grave deeds on held-out lines."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import correlation, mean
from typing import Any
from uuid import uuid4

import numpy as np

from analysis.encoders.local import LocalEncoder
from analysis.meaning.head import weights_of
from analysis.relationships.deeds import RESCUES, WRONGS, deeds_in
from analysis.relationships.tone import REQUESTS
from benchmarks.reading.chats import Server
from relations.cues import MEANINGS
from relations.vector import START
from training.lines import HELD_OUT
from training.relationships.lines import ToneLine, deeds, sentences_of

ROUTE = "/api/relations/assistant"
AT_ONCE = 40  # Saving is quicker while a relationship is short.


def rated(file: Path, text: str, score: str) -> list[tuple[str, float]]:
    with file.open(encoding="utf-8", newline="") as rows:
        is_tabbed = file.suffix == ".tsv"
        reader = (
            csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE)
            if is_tabbed
            else csv.DictReader(rows)
        )
        return [(row[text], float(row[score])) for row in reader]


def rank_correlation(server: Server, lines: Sequence[tuple[str, float]], dimension: str) -> float:
    """Save each line as a conversation, and compare its signal with its rating."""
    saved = _saved(server, (text for text, _score in lines))
    signals = [each["signals"].get(dimension, START) for each in saved]
    return correlation(_ranks(signals), _ranks([score for _text, score in lines]))


def cues(server: Server, lines: Sequence[ToneLine]) -> dict[str, tuple[float, float]]:
    """Return the precision and the recall of the cues that move a dimension, and of requests."""
    found = [
        {e["cue"] for e in each["evidence"]}
        | {"-+"[int(each["signals"][name])] + name for name in each["corrections"]}
        for each in _saved(server, (line.text for line in lines))
    ]
    results = {}
    for name, labels in (("cues", set(MEANINGS)), ("requests", set(REQUESTS))):
        pairs = [
            (ours & labels, labels & set(line.cues))
            for ours, line in zip(found, lines, strict=True)
        ]
        results[name] = _precision_and_recall(pairs)
    return results


def grave_deeds(encoder: LocalEncoder, code: str) -> tuple[float, float]:
    """Return the head's precision and recall of wrongs and rescues, with the people marked."""

    def grave(found: Iterable[tuple[Any, ...]]) -> set[Any]:
        return {(d[0] in WRONGS, d[1], d[2]) for d in found if d[0] in (*WRONGS, *RESCUES)}

    lines = [line for line in deeds(HELD_OUT) if line.language == code]
    members = weights_of("deeds", encoder.model)
    found = (grave(deeds_in(sentence, members)) for sentence in sentences_of(lines, encoder))
    return _precision_and_recall(list(zip(found, (grave(e.deeds) for e in lines), strict=True)))


def _precision_and_recall(pairs: Sequence[tuple[set[Any], set[Any]]]) -> tuple[float, float]:
    right = sum(len(ours & theirs) for ours, theirs in pairs)
    precision, recall = (right / max(1, sum(len(pair[n]) for pair in pairs)) for n in (0, 1))
    return precision, recall


def trust_after_wrongs(server: Server, scenes: Sequence[str]) -> tuple[float, float]:
    """Return Bram's mean trust in Kael after each scene, and the share at 0.3 or less."""
    trusts = [_trust_after(server, scene.split(" | ")) for scene in scenes]
    return mean(trusts), mean(trust <= 0.3 for trust in trusts)


def _trust_after(server: Server, texts: Sequence[str]) -> float:
    world, cast = f"w{uuid4().hex[:12]}", ["Kael", "Bram", "Lina"]
    server.call("POST", "/api/worlds", {"slug": world, "title": "Wrongs"})
    for kind, title in [("story", "Saga"), *(("character", name) for name in cast)]:
        server.call("POST", "/api/nodes", {"world": world, "kind": kind, "title": title})
    entries = []
    for text in texts:
        name, _colon, words = text.partition(": ")
        said = {"speaker": name, "body": words} if name in cast else {"body": text}
        entries.append(said | {"witnesses": cast[:2]})
    server.call("POST", f"/api/nodes/saga/entries?world={world}", entries)
    server.wait_for_jobs()
    bond = server.call("GET", f"/api/nodes/bram/relationships/kael?world={world}")
    return float(bond["vector"]["trust"])


def _saved(server: Server, texts: Iterable[str]) -> list[Any]:
    saved = []
    for number, text in enumerate(texts, start=1):
        given = {"session_id": str(number), "messages": [{"role": "user", "content": text}]}
        saved.append(server.call("POST", f"{ROUTE}/sessions", given))
        if saved[-1]["is_unread"]:  # Its model was not loaded yet.
            server.wait_for_jobs()
            saved[-1] = server.call("GET", f"{ROUTE}/sessions/{number}")
        if number % AT_ONCE == 0:
            server.call("DELETE", ROUTE)
    server.call("DELETE", ROUTE)
    return saved


def _ranks(values: Sequence[float]) -> list[float]:
    ordered = np.sort(values)
    return list((ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2)
