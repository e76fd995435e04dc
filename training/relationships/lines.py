"""Reads the labelled lines on tone and deeds."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from analysis.encoders.local import LocalEncoder
from analysis.meaning.head import sentence_spans
from analysis.relationships.deeds import DEAR, Sentence
from analysis.text.names import Mention
from training.lines import read_lines
from training.meaning import litbank

_PERSON = re.compile(r"\[([^\[\]]+):([a-z])\]")
_IN_PROSE = re.compile(
    r"\b(?:(?P<I>I|[Mm]y|me)|(?P<you>[Yy]our?)|(?P<he>[Hh](?:e|i[ms]))|(?P<she>[Ss]he|[Hh]er)"
    r"|(?<=[a-z,] )(?:Mrs?\. |Miss )?[A-Z][a-z]{2,})\b"
)
GRAVE_THEMES = {"death", "violence", "crime", "betrayal", "threat", "disaster", "triumph"}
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
    only_grave: bool = False  # Lesser deeds and ties were not labelled.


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


def harmless_prose(folder: Path) -> Iterator[DeedLine]:
    """Yield the sentences of those passages of LitBank whose themes show nothing grave."""
    for passage in litbank.passages(folder):
        for span in (
            sentence_spans(passage.text) if GRAVE_THEMES.isdisjoint(passage.themes or ()) else ()
        ):
            text = passage.text[slice(*span)].strip()
            found = _IN_PROSE.finditer(text)
            people = [Mention[str | None](m.lastgroup or m[0], *m.span()) for m in found]
            if 1 < len({each.thing for each in people}) <= 3:
                yield DeedLine(text, "en", people, set(), only_grave=True)


def sentences_of(labelled: Sequence[DeedLine], encoder: LocalEncoder) -> list[Sentence[str]]:
    read = zip(labelled, encoder.states([line.text for line in labelled]), strict=True)
    return [
        Sentence(line.text, line.people, states, encoder.offsets(line.text))
        for line, states in read
    ]
