"""Trains the heads on meaning, for each sentence model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from analysis.encoders.catalogue import ENGLISH, ENTAILMENT, LocalModel
from analysis.encoders.local import EntailmentModel, LocalEncoder
from analysis.meaning import head, pairs
from analysis.meaning.clauses import Clause, words_in
from analysis.meaning.head import Floats, Weights
from analysis.meaning.pairs import LABELS, SUBJECT, Side
from analysis.meaning.reliance import RelianceJudge
from analysis.meaning.statements import Line, statement_of
from analysis.text.names import NameBook
from training.lines import TRAINING
from training.meaning import excerpts, lines, litbank, network, news, reliance, things
from training.meaning.lines import Entry, Pair
from training.meaning.network import Encoded
from training.network import arrays_of, train

MEMBERS = 2
# The network gets so many comments per emotion, and its last layer more.
COMMENTS, ALL_COMMENTS = 2500, 5000
AT_ONCE = 2000
PAIR_WIDTH, PAIR_EPOCHS = 64, 14
STRANGERS = 1200  # So many pairs of unrelated facts are added.


@dataclass(frozen=True)
class _Person:
    title: str
    is_character: bool = True
    is_object: bool = False


def train_heads(
    model: LocalModel, folder: Path, corpora: Path
) -> Iterator[tuple[str, list[Weights]]]:
    """Yield the name and the members of each head.

    Each member of the first leaves out some pairs and then reads those. So the second learns from
    topics that are as unsure as they will be in use.
    """
    encoder, emotions = LocalEncoder(model, folder, download=True), corpora / "emotions"
    entries = [e for e in lines.entries(TRAINING) if e.language == "en" or model is not ENGLISH]
    entries += litbank.passages(corpora / "litbank")
    clauses = [clause for entry in entries for clause in excerpts.clauses_of(entry)]
    shared = encode([*entries, *clauses], encoder)
    comments = encode(list(lines.go_emotions(emotions, COMMENTS)), encoder)
    folds, members = _folds("pairs", model), []
    for n, fold in enumerate(folds):
        others = {e.text: e for other in folds if other is not fold for p in other for e in p[1:]}
        examples = [*shared, *comments[n::MEMBERS], *encode(list(others.values()), encoder)]
        members.append(network.fit(examples, seed=n))
    if model is ENGLISH:
        members = refit_emotions(
            members, [*entries, *lines.go_emotions(emotions, ALL_COMMENTS)], encoder
        )
    yield "entries", members
    yield "news", [news.fit([pair for fold in folds for pair in fold], encoder)]
    yield "things", [things.fit(entries, encoder)]
    yield "pairs", train_pairs(encoder, folder, members)
    if model is ENGLISH:
        yield "reliance", train_reliance(encoder, folder, corpora)


def refit_emotions(
    members: Sequence[Weights], entries: Sequence[Entry], encoder: LocalEncoder
) -> list[Weights]:
    """Fit the emotions' part of each last layer again, on more lines than the network got."""
    rows: list[list[Floats]] = []
    for start in range(0, len(entries), AT_ONCE):
        read = head.read(
            [entry.text for entry in entries[start : start + AT_ONCE]], encoder, members
        )
        rows += [first.pooled(first.start, first.end) for first, *_rest in read]
    part, refitted = head.PARTS["emotion"], []
    for member, own in zip(members, np.array(rows).swapaxes(0, 1), strict=True):
        output, bias = member["output"].copy(), member["output_bias"].copy()
        output[:, part], bias[part] = network.fit_emotions(own, entries)
        refitted.append(member | {"output": output, "output_bias": bias})
    return refitted


def train_pairs(encoder: LocalEncoder, folder: Path, members: Sequence[Weights]) -> list[Weights]:
    sides = [
        each
        for kind in ("pairs", "lookalikes")
        for fold, member in zip(_folds(kind, encoder.model), members, strict=True)
        for each in sides_of(fold, encoder, [member])
    ]
    sides += strangers(sides)
    is_english = encoder.model is ENGLISH
    entailment = EntailmentModel(ENTAILMENT, folder, download=True) if is_english else None
    rows = pairs.features([(earlier, later) for _label, earlier, later in sides], entailment)
    return [fit_pairs(rows, [label for label, *_sides in sides], seed) for seed in range(3)]


def train_reliance(encoder: LocalEncoder, folder: Path, corpora: Path) -> list[Weights]:
    judge = RelianceJudge(encoder, EntailmentModel(ENTAILMENT, folder, download=True))
    rows, labels = reliance.examples(judge, corpora)
    return [fit_pairs(rows, labels, seed) for seed in range(3)]


def _folds(kind: str, model: LocalModel) -> list[list[Pair]]:
    """Deal the pairs out to the members, ten at a time, because neighbours often share a line."""
    every = lines.pairs(TRAINING, kind)
    usable = [pair for pair in every if pair.earlier.language == "en" or model is not ENGLISH]
    return [[p for n, p in enumerate(usable) if n // 10 % MEMBERS == m] for m in range(MEMBERS)]


def encode(entries: Sequence[Entry], encoder: LocalEncoder) -> list[Encoded]:
    entries = [*entries, *(part for entry in entries for part in excerpts.sentences_of(entry))]
    states = encoder.states([entry.text for entry in entries])
    return [
        Encoded(entry, rows.astype(np.float16), encoder.offsets(entry.text))
        for entry, rows in zip(entries, states, strict=True)
    ]


def sides_of(
    labelled: Sequence[Pair], encoder: LocalEncoder, members: Sequence[Weights]
) -> list[tuple[int, Side, Side]]:
    """Word the marked facts of each pair as the product would."""
    entries = [entry for pair in labelled for entry in pair[1:]]
    found = []
    read = head.read([entry.text for entry in entries], encoder, members)
    for entry, passages in zip(entries, read, strict=True):
        line = Line(entry.text, entry.language, _Person(SUBJECT), _Person("Alex"), is_speech=True)
        start, end, *_labels = (entry.facts or [])[0]
        found.append(
            statement_of(
                Clause(
                    start,
                    end,
                    words_in(entry.text, _sentence_at(entry.text, start)),
                    1,
                    passages[0],
                ),
                line,
                NameBook([]),
            )
        )
    vectors = pairs.vectors_of([each.text if each else "" for each in found], encoder)
    sides = [
        Side(s.text, s.topic, s.change, v) if s else None
        for s, v in zip(found, vectors, strict=True)
    ]
    whole = zip(labelled, sides[::2], sides[1::2], strict=True)
    return [(LABELS.index(pair.relation), old, new) for pair, old, new in whole if old and new]


def _sentence_at(text: str, position: int) -> tuple[int, int]:
    return next(span for span in head.sentence_spans(text) if position < span[1])


def strangers(sides: Sequence[tuple[int, Side, Side]]) -> list[tuple[int, Side, Side]]:
    """Pair facts that are near enough to be judged, but are on different topics."""
    chance, found = np.random.default_rng(0), []
    earlier = [old for _label, old, _new in sides]
    vectors, topics = np.array([side.vector for side in earlier]), [side.topic for side in earlier]
    for n in chance.permutation(len(sides))[:STRANGERS]:
        _label, own, later = sides[n]
        likeness = pairs.likeness(vectors @ later.vector, topics, later.topic)
        is_other = (vectors @ own.vector < 0.6) & (vectors @ later.vector < 0.6)
        is_free = [topic not in (own.topic, later.topic) for topic in topics]
        if len(near := np.flatnonzero(is_other & is_free & (likeness >= pairs.NEAR))):
            found.append((0, earlier[chance.choice(near)], later))
    return found


def fit_pairs(rows: Floats, labels: Sequence[int], seed: int) -> Weights:
    torch.manual_seed(seed)
    middle, spread = rows.mean(axis=0), rows.std(axis=0) + np.float32(0.05)
    rows = (rows - middle) / spread
    layers = {
        "hidden": nn.Linear(rows.shape[1], PAIR_WIDTH),
        "output": nn.Linear(PAIR_WIDTH, max(labels) + 1),
    }
    judge, inputs, wanted = nn.ModuleDict(layers), torch.from_numpy(rows), torch.tensor(labels)

    def loss(some: np.ndarray) -> torch.Tensor:
        hidden = layers["hidden"](nn.functional.dropout(inputs[some], 0.15)).relu()
        scores = layers["output"](nn.functional.dropout(hidden, 0.3))
        return nn.functional.cross_entropy(scores, wanted[some])

    train(judge, loss, [0] * len(labels), PAIR_EPOCHS)
    weights = arrays_of(judge, *layers)
    hidden = weights["hidden"] / spread[:, None]  # The first layer takes over the scaling.
    return weights | {"hidden": hidden, "hidden_bias": weights["hidden_bias"] - middle @ hidden}
