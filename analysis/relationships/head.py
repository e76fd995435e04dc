"""Runs the heads on tone and deeds. `training/relationships/network.py` defines them in PyTorch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.heads.head import convolved
from analysis.meaning.head import Floats, Weights

BUCKETS = 2**15  # The hashes of words and phrases share so many rows.


class Inputs(NamedTuple):
    states: Floats  # The sentence model gives a row for each token.
    places: NDArray[np.intp]  # Each token has numbers that say where it stands among the people.
    hashes: NDArray[np.uint32]
    form: Floats  # These describe what the sentence model does not see, such as capitals.


def logits(inputs: Inputs, members: Sequence[Weights]) -> Floats:
    return np.asarray(np.mean([_logits(inputs, weights) for weights in members], axis=0))


def by_words(inputs: Inputs, weights: Weights) -> Floats:
    """Return what a sentence's words and phrases add to each output."""
    rows = weights["words"][inputs.hashes % BUCKETS]
    return np.asarray(rows.sum(axis=0) / np.sqrt(len(rows)))


def _logits(inputs: Inputs, weights: Weights) -> Floats:
    states, places, _hashes, form = inputs
    rows = states @ weights["narrow"] + weights["places"][places].sum(axis=1)
    rows = convolved(rows.clip(min=0), weights)
    pooled = np.hstack([rows.max(axis=0), rows.mean(axis=0), states.mean(axis=0), form])
    return np.asarray(
        pooled @ weights["output"] + weights["output_bias"] + by_words(inputs, weights)
    )
