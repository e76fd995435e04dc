"""Fits the probe that tells concrete things from other words, by their states in a sentence."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from analysis.encoders.local import LocalEncoder
from analysis.meaning import head
from analysis.meaning.head import Weights
from analysis.meaning.things import candidates
from analysis.text.language import language, plain
from training.lines import TRAINING, read_lines
from training.meaning.lines import Entry

MAX_USES = 4  # A word is learned from at most so many of its sentences.
AT_ONCE = 2000
FRAMES = {"en": "They saw the {}.", "de": "Sie dachte an {}.", "zh": "他想起了{}。"}
NO_NOUNS = ("ed", "ly", "ous", "ful")  # An English word that ends so and is not listed is no thing.


def fit(entries: Sequence[Entry], encoder: LocalEncoder) -> Weights:
    codes = {entry.language for entry in entries} & FRAMES.keys()
    listed = [
        (*line.split("\t"), code) for line, code in read_lines(TRAINING, "things") if code in codes
    ]
    labels = {
        plain(word): label == "thing" for label, words, _code in listed for word in words.split()
    }
    framed = (
        Entry(FRAMES[code].format(word), code)
        for _label, words, code in listed
        for word in words.split()
    )
    texts, uses = [*(each for each in entries if each.language in codes), *framed], Counter[str]()
    rows, wanted = [], []
    for start in range(0, len(texts), AT_ONCE):
        some = texts[start : start + AT_ONCE]
        for entry, read in zip(some, head.read([each.text for each in some], encoder), strict=True):
            for word, row in candidates(entry.text, read[0], language(entry.language)):
                key = plain(word)
                label = labels.get(
                    key,
                    labels.get(key.removesuffix("s"), False if key.endswith(NO_NOUNS) else None),
                )
                if label is not None and uses[key] < MAX_USES:
                    uses[key] += 1
                    rows.append(row)
                    wanted.append(label)
    model = LogisticRegression(C=0.3, max_iter=500).fit(np.array(rows), wanted)
    return {"weights": model.coef_[0], "bias": model.intercept_[0]}
