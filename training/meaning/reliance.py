"""Fits the head that tells whether a line relies on an earlier entry."""

import re
from collections.abc import Iterator

import numpy as np

from analysis.meaning.head import Encoder, Floats
from analysis.meaning.pairs import vectors_of
from analysis.meaning.premises import Utterance
from analysis.meaning.reliance import RelianceJudge
from training.lines import TRAINING, read_lines
from training.meaning.lines import marked, renamed

SMALL_TALK, STRANGERS = ("chat", "talks", "penpals"), 900
SPEAKERS = ("Nina", "Paul", "Tara", "Omar", "Beth")
_SPEECH = re.compile(r"(?P<speaker>[A-Z][\w.'’ -]{0,30}): (?P<words>.+)")


def examples(judge: RelianceJudge) -> tuple[Floats, list[int]]:
    """Return the features of each pair, and whether it relies."""
    labels, sources, lines = zip(*_pairs(), *strangers(judge.encoder), strict=True)
    return judge.features(list(map(judge.match, lines, sources))), list(map(int, labels))


def _pairs() -> Iterator[tuple[bool, Utterance, Utterance]]:
    for row, _language in read_lines(TRAINING, "slips"):
        label, source, line = renamed(row).split(" | ")
        yield label == "relies", utterance(source), utterance(line)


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


def utterance(text: str) -> Utterance:
    said = _SPEECH.fullmatch(text)
    return Utterance(said["words"], said["speaker"]) if said else Utterance(text)
