"""Train the heads on their lines. For those on presence, print how they do on held-out ones."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from analysis import heads
from analysis.encoders.catalogue import ENGLISH, MULTILINGUAL, LocalModel
from analysis.encoders.local import LocalEncoder
from analysis.heads.features import TARGET, word_features
from analysis.heads.head import Head
from analysis.meaning.head import Weights, file_name
from training import network
from training.lines import HELD_OUT, TRAINING, Example, examples
from training.meaning.heads import train_heads
from training.relationships import heads as relationships
from training.variations import variations

HEADS = ("actions", "remarks", "names", "prompts")
MEANING = {"english": ENGLISH, "multilingual": MULTILINGUAL}
RELATIONSHIPS = {f"{name}-relationships": model for name, model in MEANING.items()}
PARTS = [*HEADS, *MEANING, *RELATIONSHIPS]
MODELS, WEIGHTS = user_cache_path("worldream") / "models", Path(heads.__file__).with_name("weights")
SHARES = (0.5, 0.7)  # The words and the network count this much where both are at hand.
FAINTEST = 0.08  # A feature that weighs less for every label is left out of the file.


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--corpora", type=Path, help="the folder that docs/facts.md describes")
    options = parser.parse_args()
    if set(options.only) - set(HEADS) and not options.corpora:
        parser.error("The heads on meaning and relationships need --corpora.")
    for name in options.only:
        if name in MEANING:
            save(MEANING[name], train_heads(MEANING[name], MODELS, options.corpora))
        elif model := RELATIONSHIPS.get(name):
            encoder = LocalEncoder(model, MODELS, download=True)
            save(model, relationships.train_heads(encoder, options.corpora))
        else:
            train_presence(name)


def save(model: LocalModel, trained: Iterable[tuple[str, list[Weights]]]) -> None:
    for name, members in trained:
        stacked = {key: np.array([each[key] for each in members], np.float16) for key in members[0]}
        np.savez_compressed(WEIGHTS / file_name(name, model), allow_pickle=False, **stacked)


def train_presence(name: str) -> None:
    encoder, lines = LocalEncoder(ENGLISH, MODELS, download=True), examples(name, TRAINING)
    weights = train([*lines, *variations(lines)] if name == "actions" else lines, encoder)
    np.savez_compressed(WEIGHTS / f"{name}.npz", allow_pickle=False, **weights)
    report(name, Head(weights), encoder)


def train(lines: list[Example], encoder: LocalEncoder) -> dict[str, NDArray]:
    labels = sorted({line.label for line in lines})
    english = [line for line in lines if line.language == "en"]
    encoded = encoder.token_states([line.text for line in english], TARGET)
    fitted = network.fit(encoded, [labels.index(line.label) for line in english], len(labels))
    hashes, words = _word_weights(lines)
    weights = {"words": words, "shares": np.array(SHARES), **fitted.arrays()}
    halved = {name: array.astype(np.float16) for name, array in weights.items()}
    return {"labels": np.array(labels), "hashes": hashes, **halved}


def _word_weights(lines: list[Example]) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    table = DictVectorizer()
    rows = table.fit_transform(
        dict.fromkeys(word_features(line.text, line.language).tolist(), 1) for line in lines
    )
    model = LogisticRegression(C=4, fit_intercept=False, max_iter=200, tol=1e-3)
    weights = model.fit(rows, [line.label for line in lines]).coef_.T
    if weights.shape[1] == 1:  # With two labels, only the second one's weights are given.
        weights = np.hstack([-weights, weights]) / 2
    is_kept = np.abs(weights).max(axis=1) >= FAINTEST
    return np.array(table.feature_names_, np.uint32)[is_kept], weights[is_kept]


def report(name: str, head: Head, encoder: LocalEncoder) -> None:
    held_out = examples(name, HELD_OUT)
    for language, model in (("en", encoder), ("en", None), ("de", None), ("zh", None)):
        if lines := [line for line in held_out if line.language == language]:
            verdicts = head.predict([line.text for line in lines], model, language)
            found = [max(verdict, key=verdict.__getitem__) for verdict in verdicts]
            right = np.mean([a == b.label for a, b in zip(found, lines, strict=True)])
            how = "with the sentence model" if model else "by words alone"
            print(f"{name}, {language}, {how}: {right:.1%} of {len(lines)}")


if __name__ == "__main__":
    main()
