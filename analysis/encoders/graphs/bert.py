"""Describes the graph of a BERT encoder, which gives a row for each token."""

import numpy as np

from analysis.encoders.graphs import layers
from analysis.encoders.graphs.builder import GraphBuilder
from analysis.encoders.graphs.layers import Config

SUPPORTED = {"hidden_act": "gelu", "position_embedding_type": "absolute"}


def build(graph: GraphBuilder, config: Config) -> str:
    layers.require(config, SUPPORTED)
    head_width = config["hidden_size"] // config["num_attention_heads"]
    scale = graph.constant(np.float32(head_width**-0.5))

    def scores(_name: str, queries: str, keys: str) -> str:
        return graph.op("Mul", layers.dot_products(graph, queries, keys), scale)

    return layers.encoder(graph, config, _embeddings(graph, config), scores)


def _embeddings(graph: GraphBuilder, config: Config) -> str:
    ids, types = graph.input("input_ids"), graph.input("token_type_ids")
    rows = graph.embedding(ids, "embeddings.word_embeddings")
    for keys, table in ((layers.positions(graph, ids)[1], "position"), (types, "token_type")):
        weight = graph.constant(graph.weight(f"embeddings.{table}_embeddings.weight"))
        rows = graph.op("Add", rows, graph.op("Gather", weight, keys))
    return graph.layer_norm(rows, "embeddings.LayerNorm", config["layer_norm_eps"])
