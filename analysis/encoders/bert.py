"""A BERT encoder in NumPy, for a model that comes as safetensors. It spares users PyTorch."""

import json
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Matrix = NDArray[np.float32]

WORDS = "embeddings.word_embeddings.weight"


class Bert:
    def __init__(self, config: Path, weights: Path) -> None:
        self.config = json.loads(config.read_text(encoding="utf-8"))
        self.file = safe_open(weights, framework="numpy")
        names = set(self.file.keys()) - {WORDS}
        self.weights: dict[str, Matrix] = {name: self.file.get_tensor(name) for name in names}

    def __call__(self, batch: list[list[int]]) -> list[Matrix]:
        return [self._states(tokens) for tokens in batch]

    def _states(self, tokens: list[int]) -> Matrix:
        # The table of words is four fifths of a multilingual model, so it is left on the disk.
        table = self.file.get_slice(WORDS)
        rows = np.concatenate([table[token : token + 1] for token in tokens])
        rows += self.weights["embeddings.position_embeddings.weight"][: len(tokens)]
        rows += self.weights["embeddings.token_type_embeddings.weight"][0]
        rows = self._normalised(rows, "embeddings")
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attention(rows, f"{layer}.attention.self")
            rows = self._added(rows, attended, f"{layer}.attention.output")
            widened = _gelu(self._linear(rows, f"{layer}.intermediate.dense"))
            rows = self._added(rows, widened, f"{layer}.output")
        return rows

    def _attention(self, rows: Matrix, name: str) -> Matrix:
        by_head = (len(rows), self.config["num_attention_heads"], -1)
        queries, keys, values = (
            self._linear(rows, f"{name}.{part}").reshape(by_head).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = queries @ keys.swapaxes(1, 2) / math.sqrt(queries.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Matrix = shares / shares.sum(axis=-1, keepdims=True) @ values
        return mixed.swapaxes(0, 1).reshape(rows.shape)

    def _added(self, rows: Matrix, result: Matrix, name: str) -> Matrix:
        return self._normalised(rows + self._linear(result, f"{name}.dense"), name)

    def _linear(self, rows: Matrix, name: str) -> Matrix:
        return rows @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _normalised(self, rows: Matrix, name: str) -> Matrix:
        spread = np.sqrt(rows.var(axis=-1, keepdims=True) + self.config["layer_norm_eps"])
        scaled: Matrix = (rows - rows.mean(axis=-1, keepdims=True)) / spread
        norm = f"{name}.LayerNorm"
        return scaled * self.weights[f"{norm}.weight"] + self.weights[f"{norm}.bias"]


def _gelu(rows: Matrix) -> Matrix:
    """Compute GELU by its usual approximation, because NumPy has no error function."""
    cubed = rows * rows * rows
    return np.asarray(rows / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (rows + 0.044715 * cubed))))
