"""Imports a text through the API, and reads back what became of it."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import uuid4

from benchmarks.server import Client

PAGE = 1000
OPENING = 40  # A passage is looked for by so many of its first letters.


class StoredEntry(NamedTuple):
    body: str
    speaker: str | None
    witnesses: frozenset[str]


class Story:
    def __init__(self, entries: list[StoredEntry], names: Mapping[str, list[str]]) -> None:
        self.entries, self.names = entries, names  # Each character has their title first.
        own = [letters(entry.body) for entry in entries]
        self._text, self._ends = "".join(own), list(accumulate(map(len, own)))
        self._cursor = -1

    def find(self, passage: str, *, before: str = "") -> StoredEntry | None:
        """Return the entry in which a passage begins. Passages must be asked for in order."""
        lead = letters(before)[-OPENING:]
        at = self._text.find(
            lead + letters(passage)[:OPENING], max(0, self._cursor + 1 - len(lead))
        )
        if at < 0:
            return self.find(passage) if lead else None
        self._cursor = at + len(lead)
        return self.entries[bisect_right(self._ends, self._cursor)]

    def matched(self, cast: Mapping[str, Collection[str]]) -> dict[str, str]:
        """Match each character to the labelled one with whom it shares the most names."""
        found = {}
        for character, names in self.names.items():
            own = set(map(letters, names))
            shared = {name: len(own & set(map(letters, [name, *cast[name]]))) for name in cast}
            if any(shared.values()):
                found[character] = max(shared, key=shared.__getitem__)
        return found


Importer = Callable[[str], Story]


@dataclass
class Shares:
    """Counts hits and tries for each of several measures."""

    counts: dict[str, list[int]] = field(default_factory=dict)

    def add(self, measure: str, is_hit: bool) -> None:
        hits, tries = self.counts.get(measure, (0, 0))
        self.counts[measure] = [hits + is_hit, tries + 1]

    def include(self, other: "Shares") -> None:
        for measure, (hits, tries) in other.counts.items():
            own = self.counts.get(measure, (0, 0))
            self.counts[measure] = [own[0] + hits, own[1] + tries]

    def __str__(self) -> str:
        counts = self.counts.items()
        return ", ".join(f"{name} {hits / tries:.1%} of {tries}" for name, (hits, tries) in counts)


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def upload(client: Client, text: str, query: str) -> Any:
    headers = client.headers | {"Content-Type": "application/octet-stream"}
    client.connection.request("POST", f"/api/imports?{query}", text.encode(), headers)
    response = client.connection.getresponse()
    if response.status != 201:
        raise RuntimeError(response.read().decode())
    return json.load(response)


def imported(client: Client, text: str) -> Story:
    world = f"w{uuid4().hex}"
    upload(client, text, f"world={world}")
    client.wait_for_jobs()
    return story_in(client, world)


def story_in(client: Client, world: str) -> Story:
    nodes = _everything(client, f"/api/nodes?world={world}")
    [story] = (node["slug"] for node in nodes if node["kind"] == "story")
    rows = _everything(client, f"/api/nodes/{story}/entries?world={world}")
    entries = [
        StoredEntry(row["body"], row["speaker"], frozenset(row["witnesses"])) for row in rows
    ]
    people = (node for node in nodes if node["kind"] == "character")
    return Story(
        entries, {f"@{node['slug']}": [node["title"], *node["aliases"]] for node in people}
    )


def _everything(client: Client, path: str) -> list[Any]:
    rows: list[Any] = []
    while page := client.call("GET", f"{path}&limit={PAGE}&offset={len(rows)}")["results"]:
        rows += page
    return rows
