"""Reads the entries and pairs that `training/LABELS.md` describes, and GoEmotions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from analysis.meaning.labels import Relation
from training.lines import TRAINING, examples, read_lines

# GoEmotions has Ekman's six emotions. A line with one of them has any of these.
EKMAN = {
    "anger": ["angry"],
    "disgust": ["disgusted"],
    "fear": ["afraid"],
    "joy": ["happy", "loving", "proud", "grateful", "hopeful"],
    "neutral": ["-"],
    "sadness": ["sad", "ashamed"],
    "surprise": ["surprised"],
}

_FACT = re.compile(r"\{(\w+)(!?)\|([^{}]+)\}")
_WORD = re.compile(r"\w+")


class Fact(NamedTuple):
    start: int
    end: int
    topic: str
    is_change: bool


@dataclass
class Entry:
    """A labelled text. What is None or empty was not labelled."""

    text: str
    language: str
    facts: list[Fact] | None = None
    scales: tuple[int, int] | None = None  # These are its importance and its emotional weight.
    emotions: list[str] = field(default_factory=list)
    themes: list[str] | None = None
    is_whole: bool | None = None  # This says whether the text is exactly one fact.


class Pair(NamedTuple):
    relation: Relation
    earlier: Entry
    later: Entry


def entries(folder: Path) -> Iterator[Entry]:
    for line, language in read_lines(folder, "entries"):
        labels, text = renamed(line).split(" | ", 1)
        yield rated(marked(text, language), labels.split())


def rated(entry: Entry, labels: list[str]) -> Entry:
    importance, weight, emotion, themes = labels
    entry.scales, entry.emotions = (int(importance), int(weight)), [emotion]
    entry.themes = [] if themes == "-" else themes.split(",")
    return entry


def pairs(folder: Path, kind: str = "pairs") -> Iterator[Pair]:
    for line, language in read_lines(folder, kind):
        relation, earlier, later = renamed(line).split(" | ")
        yield Pair(Relation(relation), marked(earlier, language), marked(later, language))


def renamed(line: str) -> str:
    """Swap a line's first names for others, so that the head takes no name for a sign."""
    chance, names = Random(line), _names()  # noqa: S311
    others = {w: chance.choice(names[w]) for w in _WORD.findall(line) if w in names}
    return _WORD.sub(lambda word: others.get(word[0], word[0]), line)


@cache
def _names() -> dict[str, list[str]]:
    """Return for each first name those of its gender. Names that are also words are left out."""
    words = {
        word for line, _code in read_lines(TRAINING, "entries") for word in _WORD.findall(line)
    }
    names = [name for name in examples("names", TRAINING) if name.text.lower() not in words]
    return {name.text: [each.text for each in names if each.label == name.label] for name in names}


def marked(line: str, language: str) -> Entry:
    facts = []
    while found := _FACT.search(line):
        line = line[: found.start()] + found[3] + line[found.end() :]
        facts.append(Fact(found.start(), found.start() + len(found[3]), found[1], bool(found[2])))
    return Entry(line, language, facts)


def rated_comments(folder: Path, name: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each of GoEmotions' comments with its emotions."""
    labels = (folder / "labels.txt").read_text(encoding="utf-8").split()
    for line in (folder / name).read_text(encoding="utf-8").splitlines():
        text, numbers, _id = line.split("\t")
        yield text, [labels[int(number)] for number in numbers.split(",")]


def go_emotions(folder: Path, most: int) -> Iterator[Entry]:
    """Yield the comments that have one emotion, and at `most` so many for each."""
    comments, chance = list(rated_comments(folder, "train.tsv")), np.random.default_rng(0)
    for emotion, ours in EKMAN.items():
        texts = [text for text, emotions in comments if emotions == [emotion]]
        for n in chance.permutation(len(texts))[:most]:
            yield Entry(texts[n].replace("[NAME]", "Alex"), "en", emotions=ours)
