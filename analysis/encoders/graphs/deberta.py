"""Describes the graph of a DeBERTa classifier.

It gives one row for each text: the score of each label, and then the state that they come from.
A text may have half as many tokens as the model has position buckets. Up to that length, each
distance between two tokens has a bucket of its own.
"""

import numpy as np

from analysis.encoders.graphs import layers
from analysis.encoders.graphs.builder import Floats, GraphBuilder
from analysis.encoders.graphs.layers import Config, integers

SUPPORTED = {
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "share_att_key": True,
    "type_vocab_size": 0,
}


def build(graph: GraphBuilder, config: Config) -> str:
    layers.require(config, SUPPORTED)
    graph.prefix = "deberta."
    rows = graph.embedding(ids := graph.input("input_ids"), "embeddings.word_embeddings")
    rows = graph.layer_norm(rows, "embeddings.LayerNorm", config["layer_norm_eps"])
    rows = layers.encoder(graph, config, rows, _Attention(graph, config, ids).scores, "_proj")
    graph.prefix = ""
    first = graph.op("Gather", rows, integers(graph, 0), axis=1)
    state = graph.op("Gelu", graph.linear(first, "pooler.dense"))
    return graph.op("Concat", graph.linear(state, "classifier"), state, axis=2)


class _Attention:
    """Scores two tokens by their contents, and by the content of each with their distance."""

    def __init__(self, graph: GraphBuilder, config: Config, ids: str) -> None:
        self.graph, self.heads = graph, config["num_attention_heads"]
        self.table = _distance_table(graph, config)
        self.scale = graph.constant(np.float32((3 * config["hidden_size"] / self.heads) ** -0.5))
        length, places = layers.positions(graph, ids)
        one, middle = (graph.constant(np.int64(n)) for n in (1, len(self.table) // 2))
        first, end = graph.op("Sub", middle, length), graph.op("Add", middle, length)
        self.in_reach = graph.op("Range", first, end, one)
        query, key = (graph.op("Unsqueeze", places, integers(graph, axis)) for axis in (1, 0))
        distance = graph.op("Add", graph.op("Sub", query, key), length)
        # Each token is multiplied with every distance. These pick each pair's product from those.
        per_token = graph.op("Add", length, length)
        self.of_query, self.of_key = (
            graph.op("Add", graph.op("Mul", token, per_token), distance) for token in (query, key)
        )

    def scores(self, name: str, queries: str, keys: str) -> str:
        graph, total = self.graph, layers.dot_products(self.graph, queries, keys)
        for rows, other, picked in ((queries, "key", self.of_query), (keys, "query", self.of_key)):
            table = graph.op(
                "Gather", self._projected(f"{name}.{other}_proj"), self.in_reach, axis=1
            )
            products = graph.op("MatMul", rows, graph.op("Transpose", table, perm=[0, 2, 1]))
            flat = graph.op("Reshape", products, integers(graph, 0, 0, -1))
            total = graph.op("Add", total, graph.op("Gather", flat, picked, axis=2))
        return graph.op("Mul", total, self.scale)

    def _projected(self, name: str) -> str:
        """Return the distances as keys or queries. No text changes them, so they are constants."""
        weight, bias = (self.graph.weight(f"{name}.{part}") for part in ("weight", "bias"))
        rows = (self.table @ weight.T + bias).reshape(len(self.table), self.heads, -1)
        return self.graph.stored([rows.transpose(1, 0, 2)])


def _distance_table(graph: GraphBuilder, config: Config) -> Floats:
    buckets = config["position_buckets"]
    rows = graph.weight("encoder.rel_embeddings.weight")[buckets // 2 : buckets * 3 // 2]
    spread = np.sqrt(rows.var(axis=1, keepdims=True) + config["layer_norm_eps"])
    scale, bias = (graph.weight(f"encoder.LayerNorm.{part}") for part in ("weight", "bias"))
    return np.asarray((rows - rows.mean(axis=1, keepdims=True)) / spread * scale + bias, np.float32)
