"""Reads the labelled lines on tone and deeds."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from analysis.relationships.deeds import DEAR
from analysis.text.names import Mention
from training.lines import read_lines

_PERSON = re.compile(r"\[([^\[\]]+):([a-z])\]")
_DEED = re.compile(r"(\w+) (\w)>(\w)(\+?)")


class ToneLine(NamedTuple):
    text: str
    language: str
    formality: float | None  # Both scales run from 0 to 1. This one may not be labelled.
    politeness: float
    cues: list[str]


class DeedLine(NamedTuple):
    text: str
    language: str
    people: list[Mention[str | None]]
    deeds: set[tuple[str, str, str]]  # Each is a label, its doer and its target.


def tones(folder: Path) -> Iterator[ToneLine]:
    for line, language in read_lines(folder, "tone"):
        labels, text = line.split(" | ", 1)
        formality, politeness, cues = labels.split()
        scales = (int(formality) - 1) / 6, (int(politeness) - 1) / 4
        yield ToneLine(text, language, *scales, [] if cues == "-" else cues.split(","))


def requests(file: Path) -> Iterator[ToneLine]:
    """Read the Stanford politeness corpus, whose scores lie around 0."""
    with file.open(encoding="utf-8", newline="") as rows:
        for row in csv.DictReader(rows):
            politeness = min(1, max(0, 0.54 + 0.22 * float(row["score"])))
            yield ToneLine(row["sentence"], "en", None, politeness, [])


def deeds(folder: Path) -> Iterator[DeedLine]:
    for line, language in read_lines(folder, "deeds"):
        labels, marked = line.split(" | ", 1)
        people: list[Mention[str | None]] = []
        for person in _PERSON.finditer(marked):
            start = len(_PERSON.sub(r"\1", marked[: person.start()]))
            people.append(Mention(person[2], start, start + len(person[1])))
        done = {(kind + dear, a, b) for kind, a, b, dear in _DEED.findall(labels)}
        done |= {(kind, b, a) for kind, a, b in done if kind == DEAR}
        yield DeedLine(_PERSON.sub(r"\1", marked), language, people, done)
