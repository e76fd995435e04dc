"""The head that reads an entry. `analysis/meaning/head.py` runs it without PyTorch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from analysis.meaning.head import PARTS, SIZES, Weights, tokens_within
from analysis.meaning.labels import EMOTIONS, THEMES, TOPICS
from training.meaning.lines import Entry
from training.network import arrays_of, convolved, padded, train

WIDTH, EPOCHS = 128, 7
COMMENT_WEIGHT = 0.6  # GoEmotions' raters saw surprise in every question, so they count less.


class Encoded(NamedTuple):
    entry: Entry
    states: NDArray[np.float16]
    offsets: NDArray[np.intp]

    def tokens(self, start: int = 0, end: int = 10**6) -> NDArray[np.bool_]:
        return tokens_within(self.offsets, start, end)


class Network(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.narrow, self.dropout = nn.Linear(inputs, WIDTH), nn.Dropout(0.2)
        self.first, self.second = nn.Linear(3 * WIDTH, WIDTH), nn.Linear(3 * WIDTH, WIDTH)
        self.fact = nn.Linear(WIDTH, 1)
        self.output = nn.Linear(2 * WIDTH + inputs, sum(SIZES.values()))

    def forward(self, batch: Sequence[Encoded]) -> Tensor:
        """Return the loss on whatever is labelled in the batch."""
        states = padded([each.states for each in batch]).float()
        is_token = padded([np.ones((len(each.states), 1), np.float32) for each in batch])
        rows = convolved(self, self.narrow(self.dropout(states)).relu() * is_token, is_token)
        facts = [(n, fact) for n, each in enumerate(batch) for fact in each.entry.facts or ()]
        spans = [batch[n].tokens(fact.start, fact.end) for n, fact in facts]
        inside = padded([*(each.tokens() for each in batch), *spans])[..., None].float()
        of = [*range(len(batch)), *(n for n, _fact in facts)]
        count, within = inside.sum(1).clamp(min=1), rows[of] * inside
        pooled = [within.amax(1), within.sum(1) / count, (states[of] * inside).sum(1) / count]
        scores = self.output(self.dropout(torch.cat(pooled, dim=1)))
        whole, clauses = scores[: len(batch)], scores[len(batch) :]
        loss = _rating_loss(whole, [each.entry for each in batch])

        is_marked = torch.tensor([each.entry.facts is not None for each in batch])[:, None, None]
        counted = inside[: len(batch)] * is_marked
        wanted = torch.zeros_like(counted).index_add(
            0, torch.tensor(of)[len(batch) :], inside[len(batch) :]
        )
        errors = binary_loss(self.fact(self.dropout(rows)), wanted, reduction="none")
        loss += 3 * ((errors * counted).sum(1) / count[: len(batch)]).sum()
        marked = [n for n, each in enumerate(batch) if each.entry.facts is not None]
        news = [[any(fact.is_change for fact in batch[n].entry.facts or ())] for n in marked]
        loss += _binary(whole[marked, PARTS["news"]], news)
        cut = [n for n, each in enumerate(batch) if each.entry.is_whole is not None]
        loss += _binary(whole[cut, PARTS["whole"]], [[batch[n].entry.is_whole] for n in cut])
        topics = torch.tensor([TOPICS.index(fact.topic) for _n, fact in facts], dtype=torch.long)
        loss += 0.5 * cross_entropy(clauses[:, PARTS["topic"]], topics, reduction="sum")
        changes = [[fact.is_change] for _n, fact in facts]
        return (loss + _binary(clauses[:, PARTS["change"]], changes)) / len(batch)


def _rating_loss(scores: Tensor, entries: Sequence[Entry]) -> Tensor:
    rated = [n for n, entry in enumerate(entries) if entry.scales]
    above = [
        [[value > step for step in range(1, 10)] for value in e.scales] for e in entries if e.scales
    ]
    themes = [[theme in (entries[n].themes or ()) for theme in THEMES] for n in rated]
    loss = 0.5 * _binary(scores[rated, PARTS["importance"]], [each[0] for each in above])
    loss += 0.2 * _binary(scores[rated, PARTS["weight"]], [each[1] for each in above])
    loss += 0.7 * _binary(scores[rated, PARTS["themes"]], themes)
    return loss + 0.7 * _emotion_loss(scores[:, PARTS["emotion"]], entries)


def _emotion_loss(scores: Tensor, entries: Sequence[Entry]) -> Tensor:
    felt = torch.tensor(
        [[name in entry.emotions for name in (*EMOTIONS, "-")] for entry in entries]
    )
    share = (scores.softmax(1) * felt).sum(1).clamp(min=1e-9)
    weights = [bool(entry.emotions) * (1 if entry.scales else COMMENT_WEIGHT) for entry in entries]
    return -(share.log() * torch.tensor(weights)).sum()


def _binary(logits: Tensor, wanted: list[Any]) -> Tensor:
    return binary_loss(logits, torch.tensor(wanted).float().view_as(logits), reduction="sum")


def fit(encoded: Sequence[Encoded], seed: int) -> Weights:
    torch.manual_seed(seed)
    network = Network(encoded[0].states.shape[1])
    lengths = [len(each.states) for each in encoded]
    train(network, lambda some: network([encoded[n] for n in some]), lengths, EPOCHS)
    return arrays_of(network, "narrow", "first", "second", "fact", "output")


def fit_emotions(
    rows: NDArray[np.float32], entries: Sequence[Entry]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the weights and the bias of a layer that tells the emotion from pooled rows."""
    torch.manual_seed(0)
    layer, inputs = nn.Linear(rows.shape[1], SIZES["emotion"]), torch.from_numpy(rows)

    def loss(some: NDArray[np.intp]) -> Tensor:
        return _emotion_loss(layer(inputs[some]), [entries[n] for n in some]) / len(some)

    train(layer, loss, [0] * len(entries), EPOCHS)
    return layer.weight.detach().numpy().T, layer.bias.detach().numpy()
