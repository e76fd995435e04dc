"""Describes the graph of a BERT encoder, which gives a row for each token."""

from typing import Any

import numpy as np
from onnx import TensorProto

from analysis.encoders.graphs.builder import GraphBuilder

Config = dict[str, Any]

SUPPORTED = {"hidden_act": "gelu", "position_embedding_type": "absolute"}


def build(graph: GraphBuilder, config: Config) -> str:
    for key, supported in SUPPORTED.items():
        if config.get(key, supported) != supported:
            raise ValueError(f"A BERT model whose {key} is {config[key]} is not supported.")
    rows = _embeddings(graph, config)
    padding = _padding_penalty(graph)
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        attended = _attention(graph, config, rows, padding, f"{layer}.attention.self")
        rows = _residual(graph, config, rows, attended, f"{layer}.attention.output")
        widened = graph.op("Gelu", graph.linear(rows, f"{layer}.intermediate.dense"))
        rows = _residual(graph, config, rows, widened, f"{layer}.output")
    return rows


def _embeddings(graph: GraphBuilder, config: Config) -> str:
    ids, types = graph.input("input_ids"), graph.input("token_type_ids")
    length = graph.op("Gather", graph.op("Shape", ids), graph.constant(np.int64(1)))
    positions = graph.op("Range", graph.constant(np.int64(0)), length, graph.constant(np.int64(1)))
    rows = graph.embedding(ids, "embeddings.word_embeddings")
    for keys, table in ((positions, "position"), (types, "token_type")):
        weight = graph.constant(graph.weight(f"embeddings.{table}_embeddings.weight"))
        rows = graph.op("Add", rows, graph.op("Gather", weight, keys))
    return graph.layer_norm(rows, "embeddings.LayerNorm", config["layer_norm_eps"])


def _padding_penalty(graph: GraphBuilder) -> str:
    """Return what is added to the attention scores, so that no token attends to padding."""
    mask = graph.op("Cast", graph.input("attention_mask"), to=TensorProto.FLOAT)
    is_padding = graph.op("Sub", graph.constant(np.float32(1)), mask)
    penalty = graph.op("Mul", is_padding, graph.constant(np.float32(-1e9)))
    return graph.op("Unsqueeze", penalty, graph.constant(np.array([1, 2], np.int64)))


def _attention(graph: GraphBuilder, config: Config, rows: str, padding: str, name: str) -> str:
    heads, width = config["num_attention_heads"], config["hidden_size"]
    by_head = graph.constant(np.array([0, 0, heads, width // heads], np.int64))

    def projected(part: str, axes: list[int]) -> str:
        split = graph.op("Reshape", graph.linear(rows, f"{name}.{part}"), by_head)
        return graph.op("Transpose", split, perm=axes)

    scores = graph.op("MatMul", projected("query", [0, 2, 1, 3]), projected("key", [0, 2, 3, 1]))
    scaled = graph.op("Mul", scores, graph.constant(np.float32((width // heads) ** -0.5)))
    shares = graph.op("Softmax", graph.op("Add", scaled, padding))
    mixed = graph.op("MatMul", shares, projected("value", [0, 2, 1, 3]))
    by_token = graph.op("Transpose", mixed, perm=[0, 2, 1, 3])
    return graph.op("Reshape", by_token, graph.constant(np.array([0, 0, width], np.int64)))


def _residual(graph: GraphBuilder, config: Config, rows: str, result: str, name: str) -> str:
    added = graph.op("Add", graph.linear(result, f"{name}.dense"), rows)
    return graph.layer_norm(added, f"{name}.LayerNorm", config["layer_norm_eps"])
