"""Recall@10 on LoCoMo conversations, through the API. docs/recall.md gives the method."""

import argparse
import json
import re
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.server import running_server

Post = Callable[[str, Any], Any]


@dataclass(frozen=True)
class Conversation:
    name: str
    speakers: list[str]
    entries: list[dict[str, Any]]
    questions: list[tuple[str, set[str]]]

    @classmethod
    def read(cls, path: Path) -> "Conversation":
        data = json.loads(path.read_text(encoding="utf-8"))
        speakers = [data["speaker_a"], data["speaker_b"]]
        entries = list(_entries(data, speakers))
        ids = {entry["external_id"] for entry in entries}
        asked = [
            (qa["question"], ids.intersection(re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))))
            for qa in data["qa"]
            if qa["category"] <= 4
        ]
        return cls(f"locomo-{path.stem}", speakers, entries, [pair for pair in asked if pair[1]])

    def ingest(self, post: Post) -> None:
        post("/api/worlds", {"slug": self.name, "title": self.name, "forgetting": False})
        for kind, title in [("story", "Talk"), *(("character", name) for name in self.speakers)]:
            post("/api/nodes", {"world": self.name, "kind": kind, "title": title})
        for start in range(0, len(self.entries), 1000):
            post(f"/api/nodes/talk/entries?world={self.name}", self.entries[start : start + 1000])

    def recalls(self, post: Post) -> Iterator[float]:
        """For each question, the share of its evidence among the first ten results."""
        route = f"/api/nodes/{self.speakers[0].lower()}/recall?world={self.name}"
        for question, evidence in self.questions:
            results = post(route, {"query": question, "limit": 10})["results"]
            yield len(evidence & {result["external_id"] for result in results}) / len(evidence)


def _entries(data: dict[str, Any], speakers: list[str]) -> Iterator[dict[str, Any]]:
    sittings = sorted(int(key[8:]) for key in data if re.fullmatch(r"session_\d+", key))
    for number in sittings:
        written = data[f"session_{number}_date_time"]
        when = datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in data[f"session_{number}"]:
            shared = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield {
                "body": turn["text"] + shared,
                "type": "dialog",
                "speaker": turn["speaker"],
                "witnesses": speakers,
                "external_id": turn["dia_id"],
                "scene": number,
                "timestamp": when.isoformat(),
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="one JSON file per conversation")
    everything: list[float] = []
    with running_server() as client:
        for conversation in map(Conversation.read, parser.parse_args().files):
            started = time.perf_counter()
            conversation.ingest(client.post)
            client.wait_for_jobs()
            ingested = time.perf_counter()
            everything += (shares := list(conversation.recalls(client.post)))
            print(
                f"{conversation.name}: {len(conversation.entries)} entries in "
                f"{ingested - started:.1f} s, {len(shares)} questions at "
                f"{(time.perf_counter() - ingested) / len(shares) * 1000:.0f} ms, "
                f"Recall@10 {statistics.mean(shares):.3f}"
            )
        embedder = client.call("GET", "/api/status")["embedder"]
    print(f"All: Recall@10 {statistics.mean(everything):.3f}, embedder {embedder}")


if __name__ == "__main__":
    main()
