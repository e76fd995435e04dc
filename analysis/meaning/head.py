"""Runs the head that reads an entry. `training/meaning/network.py` defines it in PyTorch.

The sentence model runs once on a passage. The head then marks the tokens that state a lasting fact,
and scores any part of the passage: all of it, a sentence or a clause.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from analysis.encoders.catalogue import ENGLISH, LocalModel
from analysis.heads.head import convolved
from analysis.meaning.labels import EMOTIONS, THEMES, TOPICS
from analysis.text.sentences import sentences

Floats = NDArray[np.float32]
Weights = dict[str, Floats]

PASSAGE = 400  # The model reads about so many characters at a time.
MAX_PASSAGES, MAX_SENTENCES = 24, 80  # Of a longer text, only the beginning and the end are read.
# A longer sentence is cut at a semicolon, or else at a comma, a space or anywhere.
_PIECE = re.compile(
    "|".join(rf".{{1,{PASSAGE}}}{end}" for end in (r"\Z", "[;；]", "[,，]", r"\s", "")), re.DOTALL
)
# An output has these parts. The two scales give the odds of being above each step from 1 to 9.
SIZES = {
    "importance": 9,
    "weight": 9,
    "emotion": len(EMOTIONS) + 1,  # The last stands for none.
    "themes": len(THEMES),
    "topic": len(TOPICS),
    "change": 1,  # This is said of a fact, and the next of a whole passage.
    "news": 1,
    "whole": 1,  # This says that a text is one complete fact, and nothing else.
}
PARTS = {
    name: slice(end - size, end)
    for (name, size), end in zip(SIZES.items(), np.cumsum([*SIZES.values()]), strict=True)
}


class Encoder(Protocol):
    model: LocalModel

    def states(self, texts: Sequence[str]) -> list[Floats]: ...

    def offsets(self, text: str) -> NDArray[np.intp]: ...


class Scores(NamedTuple):
    logits: Floats

    def chances(self, part: str) -> Floats:
        """Return the probabilities of a part whose labels do not exclude each other."""
        return sigmoid(self.logits[PARTS[part]])

    def shares(self, part: str) -> Floats:
        return softmax(self.logits[PARTS[part]])


@dataclass(frozen=True)
class ReadPassage:
    start: int
    end: int
    offsets: NDArray[np.intp]  # Each token has its start and end in the whole text.
    states: Floats
    rows: list[Floats]  # Each member of the ensemble has a row per token.
    members: Sequence[Weights]

    def tokens(self, start: int, end: int) -> NDArray[np.bool_]:
        return tokens_within(self.offsets, start, end)

    def fact_chance(self, start: int, end: int) -> float:
        """Return the mean probability that a span's tokens are part of a lasting fact."""
        inside = self._fact_chances[self.tokens(start, end)]
        return float(inside.mean()) if len(inside) else 0

    @cached_property
    def _fact_chances(self) -> Floats:
        pairs = zip(self.rows, self.members, strict=True)
        return sigmoid(np.mean([rows @ w["fact"] + w["fact_bias"] for rows, w in pairs], 0))[:, 0]

    def pooled(self, start: int, end: int) -> list[Floats]:
        """Return what each member's last layer reads of a span."""
        if not (inside := self.tokens(start, end)).any():
            inside = ~inside
        meaning, parts = self.states[inside].mean(axis=0), (rows[inside] for rows in self.rows)
        return [np.hstack([rows.max(axis=0), rows.mean(axis=0), meaning]) for rows in parts]

    def scores(self, start: int, end: int) -> Scores:
        pairs = zip(self.pooled(start, end), self.members, strict=True)
        return Scores(np.mean([row @ w["output"] + w["output_bias"] for row, w in pairs], axis=0))


def read(
    texts: Sequence[str],
    encoder: Encoder,
    members: Sequence[Weights] = (),
    *,
    by_sentence: bool = False,
) -> list[list[ReadPassage]]:
    """Return each text's passages or sentences. `members` replace the shipped weights."""
    members = members or weights_of("entries", encoder.model)
    spans = [(n, *span) for n, text in enumerate(texts) for span in passages(text, by_sentence)]
    pieces = [texts[n][start:end].rstrip() for n, start, end in spans]
    found: list[list[ReadPassage]] = [[] for _text in texts]
    for (n, start, end), piece, states in zip(spans, pieces, encoder.states(pieces), strict=True):
        rows = [_token_rows(states, weights) for weights in members]
        offsets = encoder.offsets(piece) + start
        found[n].append(ReadPassage(start, end, offsets, states, rows, members))
    return found


def passages(text: str, by_sentence: bool = False) -> list[tuple[int, int]]:
    """Cut a text into runs of whole sentences. Only a sentence that is too long is cut itself."""
    spans = [(0, 0)]
    for start, end in sentence_spans(text):
        if end - spans[-1][0] <= PASSAGE and not by_sentence:
            spans[-1] = (spans[-1][0], end)
        else:
            spans += [piece.span() for piece in _PIECE.finditer(text, start, end)]
    spans = [(start, end) for start, end in spans if text[start:end].strip()] or [(0, 0)]
    half = (MAX_SENTENCES if by_sentence else MAX_PASSAGES) // 2
    return spans if len(spans) <= 2 * half else spans[:half] + spans[-half:]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    for sentence in sentences(text):
        yield end, (end := end + len(sentence))


def tokens_within(offsets: NDArray[np.intp], start: int, end: int) -> NDArray[np.bool_]:
    """Mark the tokens that overlap a span. The model's own markers have no length."""
    firsts, lasts = offsets.T
    return np.asarray((firsts < end) & (start < lasts) & (firsts < lasts))


def file_name(head: str, model: LocalModel) -> str:
    return f"{head}-{'english' if model.name == ENGLISH.name else 'multilingual'}.npz"


@cache
def weights_of(head: str, model: LocalModel) -> list[Weights]:
    """Return the weights of each member of a head's ensemble."""
    with (files("analysis.heads") / "weights" / file_name(head, model)).open("rb") as file:
        stacked = {name: array.astype(np.float32) for name, array in np.load(file).items()}
    return [dict(zip(stacked, each, strict=True)) for each in zip(*stacked.values(), strict=True)]


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(logits / 2) / 2)


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


def _token_rows(states: Floats, weights: Weights) -> Floats:
    return convolved((states @ weights["narrow"] + weights["narrow_bias"]).clip(min=0), weights)
