"""The heads on tone and deeds. `analysis/relationships/head.py` runs them without PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from analysis.meaning.head import Floats, Weights
from analysis.relationships.head import BUCKETS, Inputs
from training.network import arrays_of, convolved, padded, train

WIDTH = 96
BY_WORDS = 6  # The weights of words learn so much faster, as each is seldom seen.
FAINTEST = 0.25  # A smaller weight of a word is stored as 0, which keeps the file small.


class Network(nn.Module):
    def __init__(self, example: Inputs, places: int, outputs: int) -> None:
        super().__init__()
        size = example.states.shape[1]
        self.narrow, self.dropout = nn.Linear(size, WIDTH, bias=False), nn.Dropout(0.2)
        self.places = nn.Embedding(places, WIDTH)
        self.words = nn.EmbeddingBag(BUCKETS, outputs, mode="sum")
        nn.init.normal_(self.places.weight, std=0.1)
        nn.init.zeros_(self.words.weight)
        self.first, self.second = nn.Linear(3 * WIDTH, WIDTH), nn.Linear(3 * WIDTH, WIDTH)
        self.output = nn.Linear(2 * WIDTH + size + len(example.form), outputs)

    def forward(self, batch: Sequence[Inputs]) -> tuple[Tensor, Tensor]:
        """Return what the network and what the words add to each logit."""
        states = padded([each.states for each in batch])
        is_token = padded([np.ones((len(each.states), 1), np.float32) for each in batch])
        places = self.places(padded([each.places for each in batch])).sum(dim=2)
        rows = (self.narrow(self.dropout(states)) + places).relu() * is_token
        rows, count = convolved(self, rows, is_token), is_token.sum(1)
        pooled = self.dropout(
            torch.cat([rows.amax(1), rows.sum(1) / count, states.sum(1) / count], 1)
        )
        form = torch.from_numpy(np.array([each.form for each in batch]))
        sizes = torch.tensor([len(each.hashes) for each in batch])
        hashes = np.concatenate([each.hashes for each in batch]).astype(np.int64) % BUCKETS
        by_words = self.words(torch.from_numpy(hashes), sizes.cumsum(0) - sizes)
        return self.output(torch.cat([pooled, form], 1)), BY_WORDS * by_words / sizes[
            :, None
        ].sqrt()


def fit(
    examples: Sequence[Inputs], wanted: Floats, weights: Floats, places: int, epochs: int, seed: int
) -> Weights:
    """Fit one member of an ensemble. Each wanted value counts as much as its weight."""

    def loss(some: NDArray[np.intp]) -> Tensor:
        by_meaning, by_words = network([examples[n] for n in some])
        goal, weight = torch.from_numpy(wanted[some]), torch.from_numpy(weights[some])
        # The network must also do without the words, or it would lean on what they have by heart.
        both = (by_meaning + by_words, by_meaning)
        return torch.stack([binary_loss(each, goal, weight) for each in both]).sum()

    torch.manual_seed(seed)
    network = Network(examples[0], places, wanted.shape[1])
    train(network, loss, [len(each.states) for each in examples], epochs)
    words = BY_WORDS * network.words.weight.detach().numpy()
    tables = {
        "places": network.places.weight.detach().numpy(),
        "words": np.where(np.abs(words) < FAINTEST, 0, words.round(1)),
    }
    return tables | arrays_of(network, "narrow", "first", "second", "output")
