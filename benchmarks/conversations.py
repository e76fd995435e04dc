"""Loads conversations with labelled questions, from LoCoMo and from the project's stories."""

import argparse
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Post = Callable[[str, Any], Any]

STORIES = Path(__file__).with_name("stories")
BATCH = 1000


@dataclass(frozen=True)
class LabelledChat:
    name: str
    speakers: list[str]
    entries: list[dict[str, Any]]
    questions: list[tuple[str, set[str]]]
    language: str = "en"

    @classmethod
    def read(cls, path: Path) -> "LabelledChat":
        """Load one of LoCoMo's conversations."""
        data = json.loads(path.read_text(encoding="utf-8"))
        speakers = [data["speaker_a"], data["speaker_b"]]
        entries = list(_locomo_entries(data, speakers))
        ids = {entry["external_id"] for entry in entries}
        asked = [
            (qa["question"], ids.intersection(re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))))
            for qa in data["qa"]
            if qa["category"] <= 4
        ]
        return cls(f"locomo-{path.stem}", speakers, entries, [pair for pair in asked if pair[1]])

    @classmethod
    def real(cls, path: Path) -> "LabelledChat":
        """Load one of REALTALK's chats, which comes as entries and questions."""
        data = json.loads(path.read_text(encoding="utf-8"))
        asked = [(each["question"], set(each["evidence"])) for each in data["questions"]]
        speakers = [name.capitalize() for name in data["entries"][0]["witnesses"]]
        return cls(f"chat-{path.stem}", speakers, data["entries"], asked)

    @classmethod
    def story(cls, language: str) -> "LabelledChat":
        data = tomllib.loads((STORIES / f"{language}.toml").read_text(encoding="utf-8"))
        entries = [
            {
                "body": text,
                "speaker": speaker or None,
                "witnesses": data["speakers"],
                "external_id": f"{number}.{line}",
                "scene": number,
                "timestamp": scene["time"],
            }
            for number, scene in enumerate(data["scenes"], start=1)
            for line, (speaker, text) in enumerate(scene["lines"], start=1)
        ]
        asked = [(question["text"], set(question["evidence"])) for question in data["questions"]]
        return cls(f"story-{language}", data["speakers"], entries, asked, language)

    @property
    def texts(self) -> dict[str, str]:
        """Return each line with its speaker, for a system that takes plain text."""
        return {
            entry["external_id"]: ": ".join(filter(None, [entry["speaker"], entry["body"]]))
            for entry in self.entries
        }

    def ingest(self, post: Post) -> None:
        world = {"slug": self.name, "title": self.name, "language": self.language}
        post("/api/worlds", world | {"forgetting": False})
        for kind, title in [("story", "Talk"), *(("character", name) for name in self.speakers)]:
            post("/api/nodes", {"world": self.name, "kind": kind, "title": title})
        for start in range(0, len(self.entries), BATCH):
            post(f"/api/nodes/talk/entries?world={self.name}", self.entries[start : start + BATCH])

    def ask(self, post: Post, question: str) -> list[str]:
        route = f"/api/nodes/{self.speakers[0].lower()}/recall?world={self.name}"
        results = post(route, {"query": question, "limit": 10})["results"]
        return [result["external_id"] for result in results]

    def recalls(self, post: Post) -> list[float]:
        return self.shares(self.ask(post, question) for question, _evidence in self.questions)

    def shares(self, answers: Iterable[list[str]]) -> list[float]:
        """Return, for each question, the share of its evidence that its answer contains."""
        pairs = zip(self.questions, answers, strict=True)
        return [len(evidence & set(found)) / len(evidence) for (_text, evidence), found in pairs]


def locomo_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("locomo", type=Path, help="a folder with a JSON file for each conversation")
    return parser


def texts_in(locomo: Path) -> list[str]:
    files = sorted(locomo.glob("*.json"))
    return [entry["body"] for file in files for entry in LabelledChat.read(file).entries]


def _locomo_entries(data: dict[str, Any], speakers: list[str]) -> Iterator[dict[str, Any]]:
    for number in sorted(int(key[8:]) for key in data if re.fullmatch(r"session_\d+", key)):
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
