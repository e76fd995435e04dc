"""Turns the vector of a fact towards the lines that would tell of its end.

News seldom resembles the fact that it ends: "I work nights", and then "I'd forgotten daylight".
"""

import numpy as np

from analysis.encoders.catalogue import MODELS
from analysis.meaning.head import Floats, weights_of

STRETCH = 1.5  # The fit is cautious, and a wider turn finds more.


def towards_news(vector: Floats, embedder: str) -> Floats:
    """Return the turned vector. That of an embedder on a server stays as it is."""
    if embedder not in MODELS:
        return vector
    return np.asarray(vector + STRETCH * vector @ weights_of("news", MODELS[embedder])[0]["turn"])
