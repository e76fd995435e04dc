"""Turns the labelled lines into examples, and fits the heads on tone and deeds to them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from analysis.encoders.catalogue import ENGLISH
from analysis.encoders.local import LocalEncoder
from analysis.meaning.head import Weights
from analysis.relationships import deeds, tone
from analysis.relationships.head import BUCKETS, Inputs
from training.lines import TRAINING
from training.relationships import lines, network
from training.relationships.lines import DeedLine, ToneLine, sentences_of
from training.relationships.variations import with_other_names

MEMBERS, EPOCHS = 2, 10
PRESENT = 3  # A cue that applies counts so much beside one that does not.
# Each scale has a factor for the sentence vector, one for the words, and a penalty on its weights.
SCALES = {"formality": (0.3, 0.3, 40), "politeness": (0.15, 1, 3)}


def train_heads(encoder: LocalEncoder, corpora: Path) -> Iterator[tuple[str, list[Weights]]]:
    def is_read(line: ToneLine | DeedLine) -> bool:
        return line.language == "en" or encoder.model is not ENGLISH

    said = list(filter(is_read, lines.tones(TRAINING)))
    yield "tone", fit_tone(said, encoder)
    yield (
        "scales",
        [fit_scales([*said, *lines.requests(corpora / "tone/politeness-train.csv")], encoder)],
    )
    done = list(filter(is_read, lines.deeds(TRAINING)))
    prose = lines.harmless_prose(corpora / "litbank")
    yield "deeds", fit_deeds([*done, *with_other_names(done), *prose], encoder)


def fit_tone(labelled: Sequence[ToneLine], encoder: LocalEncoder) -> list[Weights]:
    rows = []
    for line in labelled:
        ends = [tone.end_named(cue, line.text) for cue in line.cues if cue in tone.REQUESTS]
        rows.append([label in (*line.cues, *ends) for label in tone.LABELS])
    examples, wanted = _inputs(labelled, encoder), np.array(rows, np.float32)
    weights = 1 + (PRESENT - 1) * wanted
    return [network.fit(examples, wanted, weights, 1, EPOCHS, n) for n in range(MEMBERS)]


def fit_scales(labelled: Sequence[ToneLine], encoder: LocalEncoder) -> Weights:
    """Fit formality and politeness. A linear model orders them better than the network does."""
    examples = _inputs(labelled, encoder)
    meaning, form = np.array([e.states.mean(axis=0) for e in examples]), [e.form for e in examples]
    words = sparse.lil_matrix((len(examples), BUCKETS))
    for n, each in enumerate(examples):
        words[n, np.unique(each.hashes % BUCKETS)] = len(each.hashes) ** -0.5
    # Lines with a cue were written in every register on purpose, so they teach little about it.
    is_plain = np.array([not line.cues for line in labelled])
    counts = {"formality": is_plain + 0.1, "politeness": np.ones(len(labelled))}
    dense, by_words = [], []
    for scale, (of_meaning, of_words, penalty) in SCALES.items():
        values = np.array([getattr(line, scale) for line in labelled], float)
        rows = sparse.hstack([of_meaning * meaning, np.array(form), of_words * words]).tocsr()
        rated = ~np.isnan(values)
        model = Ridge(penalty, solver="lsqr").fit(rows[rated], values[rated], counts[scale][rated])
        first, second, third = np.split(model.coef_, [meaning.shape[1], -BUCKETS])
        dense.append([*of_meaning * first, *second, model.intercept_])
        by_words.append((of_words * third).round(3))
    return {"dense": np.array(dense).T, "words": np.array(by_words).T}


def _inputs(labelled: Sequence[ToneLine], encoder: LocalEncoder) -> list[Inputs]:
    texts = [line.text for line in labelled]
    return list(map(tone.inputs_of, texts, encoder.states(texts)))


def fit_deeds(labelled: Sequence[DeedLine], encoder: LocalEncoder) -> list[Weights]:
    examples, rows, counted = [], [], []
    lesser = (deeds.OFFENDS, deeds.HELPS, deeds.DEAR)
    is_grave = [name not in lesser for name in (*deeds.LABELS, *(g[0] for g in deeds.GROUPS))]
    for line, sentence in zip(labelled, sentences_of(labelled, encoder), strict=True):
        for pair in deeds.pairs_in(sentence):
            done = {kind for kind, *parties in line.deeds if tuple(parties) == pair}
            examples.append(deeds.inputs_of(sentence, *pair))
            in_groups = (not done.isdisjoint(group) for group in deeds.GROUPS)
            rows.append([*(label in done for label in deeds.LABELS), *in_groups])
            counted.append([each or not line.only_grave for each in is_grave])
    wanted, weights = np.array(rows, np.float32), np.array(counted, np.float32)
    return [
        network.fit(examples, wanted, weights, deeds.PLACES, EPOCHS // 2, n) for n in range(MEMBERS)
    ]
