"""Fits the head that tells whether a line relies on an earlier entry."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from analysis.meaning.head import Encoder, Floats
from analysis.meaning.pairs import vectors_of
from analysis.meaning.premises import SHORT, Utterance
from analysis.meaning.reliance import NAME, RelianceJudge
from analysis.text.language import language
from training.lines import TRAINING, read_lines
from training.meaning.lines import marked, renamed
from training.meaning.litbank import joined

SMALL_TALK, STRANGERS = ("chat", "talks", "penpals"), 900
PER_NOVEL = 32  # sentences
SPEAKERS = ("Nina", "Paul", "Tara", "Omar", "Beth")
_SPEECH = re.compile(r"(?P<speaker>[A-Z][\w.'’ -]{0,30}): (?P<words>.+)")


def examples(judge: RelianceJudge, corpora: Path) -> tuple[Floats, list[int]]:
    """Return the features of each pair, and whether it relies."""
    labels, sources, lines = zip(
        *_pairs(),
        *mismatches(),
        *strangers(judge.encoder),
        *in_one_novel(judge.encoder, corpora),
        strict=True,
    )
    return judge.features(list(map(judge.match, lines, sources))), list(map(int, labels))


def _pairs() -> Iterator[tuple[bool, Utterance, Utterance]]:
    for row, _language in read_lines(TRAINING, "slips"):
        label, source, line = renamed(row).split(" | ")
        yield label == "relies", utterance(source), utterance(line)


def mismatches() -> Iterator[tuple[bool, Utterance, Utterance]]:
    """Pair each line with another entry, reworded so that both are about the same person."""
    pairs, chance = list(_pairs()), np.random.default_rng(0)
    for _relies, own, line in pairs:
        other = pairs[chance.integers(len(pairs))][1]
        about, old = (_first_name(each) for each in (own, other))
        if about and old and about in line.words and own.words != other.words:
            speaker = other.speaker and other.speaker.replace(old, about)
            yield False, Utterance(other.words.replace(old, about), speaker), line


def _first_name(said: Utterance) -> str | None:
    names = (
        word for word in NAME.findall(said.words) if word.lower() not in language("en").stopwords
    )
    return said.speaker or next(names, None)


def strangers(encoder: Encoder) -> Iterator[tuple[bool, Utterance, Utterance]]:
    """Pair lines of small talk with their likest, as said by two people who have never met."""
    texts = [
        renamed(marked(row.split(" | ", 1)[1], "en").text)
        for name in SMALL_TALK
        for row in (TRAINING / f"entries-en-{name}.txt").read_text(encoding="utf-8").splitlines()
    ]
    vectors = np.array(vectors_of(texts, encoder))
    for n in np.random.default_rng(0).permutation(len(texts))[:STRANGERS]:
        likest = np.argsort(-(vectors @ vectors[n]))[1]
        yield (
            False,
            Utterance(texts[likest], SPEAKERS[n % 5]),
            Utterance(texts[n], SPEAKERS[n % 5 - 1]),
        )


def in_one_novel(encoder: Encoder, corpora: Path) -> Iterator[tuple[bool, Utterance, Utterance]]:
    """Pair sentences of a novel with their likest. They share little but people and manner."""
    chance = np.random.default_rng(0)
    for file in sorted((corpora / "litbank").glob("*.txt")):
        lines = file.read_text(encoding="utf-8").splitlines()
        texts = [text for line in lines if len(text := joined(line.split())[0]) > SHORT][:PER_NOVEL]
        vectors = np.array(vectors_of(texts, encoder))
        for n in chance.permutation(len(texts))[: PER_NOVEL // 2]:
            order = (m for m in np.argsort(-(vectors @ vectors[n])) if abs(m - n) > 2)
            if (likest := next(order, None)) is not None:
                teller = SPEAKERS[n % 5] if n % 2 else None
                yield (
                    False,
                    Utterance(texts[likest], teller),
                    Utterance(texts[n], SPEAKERS[n % 5 - 1]),
                )


def utterance(text: str) -> Utterance:
    said = _SPEECH.fullmatch(text)
    return Utterance(said["words"], said["speaker"]) if said else Utterance(text)
