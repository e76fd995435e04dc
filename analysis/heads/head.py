"""Runs a trained head.

A head adds up two opinions. One weighs the sentence's words and phrases. The other is a small
network on the sentence model's token states, which knows wordings that no training line had.
Without the sentence model, or in a language that it lacks, the first stands alone.
"""

from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from importlib.resources import files
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from analysis.heads import features

Matrix = NDArray[np.float32]
Verdict = dict[str, float]  # This has the probability of each label.

MOST_REMEMBERED = 100_000  # verdicts
LONGEST = 400  # Only so many characters of a sentence are read.


class TokenEncoder(Protocol):
    def token_states(
        self, texts: Sequence[str], marked: str
    ) -> list[tuple[Matrix, NDArray[np.bool_]]]:
        """Return for each text a row per token, and which tokens are the marked word."""


class Head:
    def __init__(self, weights: dict[str, NDArray]) -> None:
        self.labels: list[str] = weights.pop("labels").tolist()
        self.hashes: NDArray[np.uint32] = weights.pop("hashes")
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        # The keys are digests, so that erased text does not stay in memory.
        self._remembered: dict[tuple[bytes, bool], Matrix] = {}

    def predict(
        self, texts: Sequence[str], encoder: TokenEncoder | None, code: str = "en"
    ) -> list[Verdict]:
        encoder = encoder if code == "en" else None
        keys = {text: (_digest(code + text), encoder is not None) for text in texts}
        known = {text: self._remembered.get(key) for text, key in keys.items()}
        new = [text for text, found in known.items() if found is None]
        rows = {text: row for text, row in known.items() if row is not None}
        rows |= zip(
            new,
            self._judge([features.tidied(text[:LONGEST]) for text in new], encoder, code),
            strict=True,
        )
        if len(self._remembered) > MOST_REMEMBERED:  # The newer half stays.
            self._remembered = dict(list(self._remembered.items())[MOST_REMEMBERED // 2 :])
        self._remembered.update({keys[text]: rows[text] for text in new})
        return [dict(zip(self.labels, rows[text].tolist(), strict=True)) for text in texts]

    def _judge(self, texts: list[str], encoder: TokenEncoder | None, code: str) -> list[Matrix]:
        scores = [self._by_words(text, code) for text in texts]
        if encoder and texts:
            words, meaning = self.weights["shares"]
            for n, (states, is_target) in enumerate(encoder.token_states(texts, features.TARGET)):
                scores[n] = words * scores[n] + meaning * self._by_meaning(states, is_target)
        raised = (np.exp(row - row.max()) for row in scores)
        return [row / row.sum() for row in raised]

    def _by_words(self, text: str, code: str) -> Matrix:
        wanted = features.word_features(text, code)
        rows = np.searchsorted(self.hashes, wanted).clip(max=len(self.hashes) - 1)
        return np.asarray(self.weights["words"][rows[self.hashes[rows] == wanted]].sum(axis=0))

    def _by_meaning(self, states: Matrix, is_target: NDArray[np.bool_]) -> Matrix:
        """Run the network that `training/network.py` defines."""
        weights = self.weights
        rows = states @ weights["narrow"] + weights["distance"][features.distances(is_target)]
        rows = convolved(rows.clip(min=0), weights)
        pooled = np.hstack([rows.max(axis=0), rows[is_target.argmax()]])
        return np.asarray(pooled @ weights["output"] + weights["output_bias"])


def convolved(rows: Matrix, weights: dict[str, Matrix]) -> Matrix:
    """Mix each token's row with its neighbours', twice."""
    edge = np.zeros_like(rows[:1])
    for name in ("first", "second"):
        windows = np.hstack([np.vstack([edge, rows[:-1]]), rows, np.vstack([rows[1:], edge])])
        rows = rows + (windows @ weights[name] + weights[f"{name}_bias"]).clip(min=0)
    return rows


@cache
def head(name: str) -> Head:
    with (files(__package__) / "weights" / f"{name}.npz").open("rb") as file:
        return Head(dict(np.load(file)))


def _digest(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=12).digest()
