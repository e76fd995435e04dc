"""Describes the stack of transformer layers that BERT and DeBERTa share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto

from analysis.encoders.graphs.builder import GraphBuilder

Config = dict[str, Any]
Scorer = Callable[[str, str, str], str]  # From a layer's name, queries and keys, it gives scores.


def require(config: Config, supported: Config) -> None:
    for key, value in supported.items():
        if config.get(key, value) != value:
            raise ValueError(f"A model whose {key} is {config[key]} is not supported.")


def encoder(
    graph: GraphBuilder, config: Config, rows: str, scorer: Scorer, suffix: str = ""
) -> str:
    """Run the layers. `suffix` ends the names of the query, key and value weights."""
    heads, width = config["num_attention_heads"], config["hidden_size"]
    by_head, padding = integers(graph, 0, 0, heads, width // heads), _padding_penalty(graph)
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        name, parts = f"{layer}.attention.self", ("query", "key", "value")
        projected = (graph.linear(rows, f"{name}.{part}{suffix}") for part in parts)
        queries, keys, values = (
            graph.op("Transpose", graph.op("Reshape", each, by_head), perm=[0, 2, 1, 3])
            for each in projected
        )
        shares = graph.op("Softmax", graph.op("Add", scorer(name, queries, keys), padding))
        by_token = graph.op("Transpose", graph.op("MatMul", shares, values), perm=[0, 2, 1, 3])
        attended = graph.op("Reshape", by_token, integers(graph, 0, 0, width))
        rows = _residual(graph, config, rows, attended, f"{layer}.attention.output")
        widened = graph.op("Gelu", graph.linear(rows, f"{layer}.intermediate.dense"))
        rows = _residual(graph, config, rows, widened, f"{layer}.output")
    return rows


def dot_products(graph: GraphBuilder, queries: str, keys: str) -> str:
    return graph.op("MatMul", queries, graph.op("Transpose", keys, perm=[0, 1, 3, 2]))


def positions(graph: GraphBuilder, ids: str) -> tuple[str, str]:
    """Return the number of tokens, and the position of each."""
    zero, one = graph.constant(np.int64(0)), graph.constant(np.int64(1))
    length = graph.op("Gather", graph.op("Shape", ids), one)
    return length, graph.op("Range", zero, length, one)


def integers(graph: GraphBuilder, *values: int) -> str:
    return graph.constant(np.array(values, np.int64))


def _padding_penalty(graph: GraphBuilder) -> str:
    """Return what is added to the attention scores, so that no token attends to padding."""
    mask = graph.op("Cast", graph.input("attention_mask"), to=TensorProto.FLOAT)
    is_padding = graph.op("Sub", graph.constant(np.float32(1)), mask)
    penalty = graph.op("Mul", is_padding, graph.constant(np.float32(-1e9)))
    return graph.op("Unsqueeze", penalty, integers(graph, 1, 2))


def _residual(graph: GraphBuilder, config: Config, rows: str, result: str, name: str) -> str:
    added = graph.op("Add", graph.linear(result, f"{name}.dense"), rows)
    return graph.layer_norm(added, f"{name}.LayerNorm", config["layer_norm_eps"])
