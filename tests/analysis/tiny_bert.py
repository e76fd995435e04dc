"""Makes a very small BERT model with random weights, laid out as on Hugging Face."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = ["[UNK]", "the", "heron", "flew", "over", "a", "barge"]
WIDTH, INNER = 24, 40
CONFIG = {
    "model_type": "bert",
    "vocab_size": 50,
    "hidden_size": WIDTH,
    "intermediate_size": INNER,
    "num_hidden_layers": 2,
    "num_attention_heads": 3,
    "max_position_embeddings": 256,
    "layer_norm_eps": 1e-12,
}
LAYER = {
    "attention.self.query": (WIDTH, WIDTH),
    "attention.self.key": (WIDTH, WIDTH),
    "attention.self.value": (WIDTH, WIDTH),
    "attention.output.dense": (WIDTH, WIDTH),
    "attention.output.LayerNorm": (WIDTH,),
    "intermediate.dense": (INNER, WIDTH),
    "output.dense": (WIDTH, INNER),
    "output.LayerNorm": (WIDTH,),
}


def write_model(folder, **config):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    save_file(_weights(), folder / "model.safetensors", {"format": "pt"})
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def _weights():
    random = np.random.RandomState(7)  # This generator gives the same numbers in every NumPy.
    weights = {
        f"embeddings.{table}_embeddings.weight": random.normal(0, 1, (rows, WIDTH))
        for table, rows in {"word": 50, "position": 256, "token_type": 2}.items()
    }
    weights["embeddings.word_embeddings.weight"][0] = 0  # as the padding token's row often is
    layers = {f"encoder.layer.{n}.{name}": shape for n in (0, 1) for name, shape in LAYER.items()}
    for name, shape in {"embeddings.LayerNorm": (WIDTH,), **layers}.items():
        weights[f"{name}.weight"] = random.normal("LayerNorm" in name, 0.2, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.2, shape[0])
    return {name: values.astype(np.float32) for name, values in weights.items()}
