"""Runs sentence models from Hugging Face in this process."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from analysis.encoders import downloads, sharing
from analysis.encoders.catalogue import LocalModel
from analysis.encoders.graphs.store import graph_of
from analysis.encoders.tokenizing import load_tokenizer

T = TypeVar("T")
R = TypeVar("R")
Network = Callable[[list[list[int]]], list[NDArray[np.float32]]]  # It gives a row per token.

MAX_TOKENS = 256
BATCH, BATCH_TOKENS = 10, 600  # A larger batch takes much memory, and is no quicker.
THREADS = min(4, os.cpu_count() or 1)


class _LoadedModel:
    max_tokens = MAX_TOKENS

    def __init__(self, model: LocalModel, folder: Path, *, download: bool = False) -> None:
        if download:
            downloads.fetch(model, folder)
        if (files := downloads.find(model, folder)) is None:
            raise FileNotFoundError(f"{model.name} has not been downloaded to {folder}.")
        graph = files / model.weights
        if graph.suffix != ".onnx":
            kept_in = downloads.graphs_of(model, folder) / files.name
            graph = graph_of(files / "config.json", graph, kept_in)
        self.model, self.network = model, load_network(graph)
        self.tokenize = load_tokenizer(files / "tokenizer.json", self.max_tokens)


class EntailmentModel(_LoadedModel):
    max_tokens = 96

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[NDArray[np.float32]]:
        """Return the scores of contradiction, entailment and neither, and then the last state."""
        return _on_all_cores(lambda pair: self.network([self.tokenize.pair(*pair)])[0][0], pairs)


class LocalEncoder(_LoadedModel):
    def __call__(self, texts: Sequence[str], *, is_urgent: bool) -> list[NDArray[np.float32]]:
        tokens = [self.tokenize(text).ids for text in texts]
        if len(tokens) < 2:
            return self._encode(tokens) if tokens else []
        # Texts of like length go together, so that little of a batch is padding.
        order = sorted(range(len(tokens)), key=lambda n: (len(tokens[n]), texts[n]))
        batches: list[list[list[int]]] = [[]]
        for ids in (tokens[position] for position in order):
            if len(batches[-1]) >= min(BATCH, BATCH_TOKENS // len(ids or [0])):
                batches.append([])
            batches[-1].append(ids)
        vectors = dict(zip(order, chain(*_on_all_cores(self._encode, batches)), strict=True))
        return [vectors[position] for position in range(len(texts))]

    def states(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """Return for each text a row per token.

        Each text runs alone, because a quantised model's result depends on the rest of its batch.
        """
        known = sharing.states_of(self.model.name)
        new = [text for text in dict.fromkeys(texts) if text not in known]
        states = _on_all_cores(lambda text: self.network([self.tokenize(text).ids])[0], new)
        known.update(zip(new, states, strict=True))
        return [known[text] for text in texts]

    def offsets(self, text: str) -> NDArray[np.intp]:
        """Return where each of a text's tokens starts and ends."""
        return np.array(self.tokenize(text).offsets)

    def token_states(
        self, texts: Sequence[str], marked: str
    ) -> list[tuple[NDArray[np.float32], NDArray[np.bool_]]]:
        """Return for each text its `states`, and which tokens are the marked word."""
        mark = self.tokenize(marked).ids[1]
        marks = (np.array(self.tokenize(text).ids) == mark for text in texts)
        return list(zip(self.states(texts), marks, strict=True))

    def _encode(self, batch: list[list[int]]) -> list[NDArray[np.float32]]:
        return [rows.mean(axis=0) for rows in self.network(batch)]


def _on_all_cores(run: Callable[[T], R], inputs: Sequence[T]) -> list[R]:
    if len(inputs) < 2:
        return list(map(run, inputs))
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, inputs))


def load_network(file: Path) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # It would keep what its largest batch once needed.
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]

    def run(batch: list[list[int]]) -> list[NDArray[np.float32]]:
        ids, mask = np.zeros((2, len(batch), max(map(len, batch))), np.int64)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        states = session.run(None, {name: feed[name] for name in names})[0]
        return [rows[: len(tokens)] for rows, tokens in zip(states, batch, strict=True)]

    return run
