"""The part of a head that reads token states. `analysis/heads/head.py` runs it without PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from analysis.heads.features import REACH, distances

Encoded = tuple[NDArray[np.float32], NDArray[np.bool_]]

WIDTH, EPOCHS, BATCH = 128, 12, 64


class Network(nn.Module):
    def __init__(self, inputs: int, labels: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(inputs, WIDTH, bias=False)
        self.distance = nn.Embedding(2 * REACH + 1, WIDTH)
        nn.init.normal_(self.distance.weight, std=0.1)
        self.first, self.second = nn.Linear(3 * WIDTH, WIDTH), nn.Linear(3 * WIDTH, WIDTH)
        self.output, self.dropout = nn.Linear(2 * WIDTH, labels), nn.Dropout(0.2)

    def forward(self, batch: Sequence[Encoded]) -> Tensor:
        states = padded([rows for rows, _marks in batch])
        is_token = padded([np.ones((len(marks), 1), np.float32) for _rows, marks in batch])
        places = self.distance(padded([distances(marks) for _rows, marks in batch]))
        rows = convolved(
            self, (self.narrow(self.dropout(states)) + places).relu() * is_token, is_token
        )
        targets = rows[range(len(batch)), [int(marks.argmax()) for _rows, marks in batch]]
        scores: Tensor = self.output(self.dropout(torch.cat([rows.amax(dim=1), targets], dim=1)))
        return scores

    def arrays(self) -> dict[str, NDArray[np.float32]]:
        distance = self.distance.weight.detach().numpy()
        return {"distance": distance} | arrays_of(self, "narrow", "first", "second", "output")


def fit(encoded: Sequence[Encoded], answers: Sequence[int], labels: int) -> Network:
    def loss(some: NDArray[np.intp]) -> Tensor:
        scores = network([encoded[n] for n in some])
        wanted = torch.tensor([answers[n] for n in some])
        return nn.functional.cross_entropy(scores, wanted, label_smoothing=0.02)

    torch.manual_seed(0)
    network = Network(encoded[0][0].shape[1], labels)
    train(network, loss, [len(marks) for _rows, marks in encoded], EPOCHS)
    return network


def train(
    network: nn.Module, loss: Callable[[NDArray[np.intp]], Tensor], lengths: list[int], epochs: int
) -> None:
    """Fit a network. `loss` takes the numbers of a batch's examples, which have these lengths."""
    starts, chance = range(0, len(lengths), BATCH), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, epochs * len(starts))
    for _epoch in range(epochs):
        # Sentences of like length go together, so that little of a batch is padding.
        order = np.argsort(lengths + chance.normal(0, 3, len(lengths)))
        for start in chance.permutation(starts):
            optimiser.zero_grad()
            loss(order[start : start + BATCH]).backward()
            optimiser.step()
            schedule.step()
    network.eval()


def padded(arrays: list[NDArray[Any]]) -> Tensor:
    return pad_sequence(list(map(torch.from_numpy, arrays)), batch_first=True)


def convolved(network: Any, rows: Tensor, is_token: Tensor) -> Tensor:
    for layer in (network.first, network.second):
        wide = nn.functional.pad(rows, (0, 0, 1, 1))
        windows = torch.cat([wide[:, :-2], rows, wide[:, 2:]], dim=2)
        rows = (rows + layer(network.dropout(windows)).relu()) * is_token
    return rows


def arrays_of(network: nn.Module, *names: str) -> dict[str, NDArray[np.float32]]:
    """Return the weights of linear layers, as the heads read them."""
    layers = {name: getattr(network, name) for name in names}
    found = {name: layer.weight.T for name, layer in layers.items()}
    found |= {
        f"{name}_bias": layer.bias for name, layer in layers.items() if layer.bias is not None
    }
    return {name: tensor.detach().numpy() for name, tensor in found.items()}
