"""Lists the models that run in this process, each at a pinned revision."""

from dataclasses import dataclass

from analysis.text.language import CODES


@dataclass(frozen=True)
class EmbeddingModel:
    name: str
    languages: frozenset[str] = frozenset(CODES)
    akin_from: float = 0.4  # From this cosine up, two texts are about the same thing.
    url: str = ""


@dataclass(frozen=True, kw_only=True)
class LocalModel(EmbeddingModel):
    revision: str  # This is a commit of the model's repository on Hugging Face.
    weights: str  # This file holds an ONNX graph, or the safetensors to build one from.
    size: int  # All its files together have this many bytes.

    @property
    def files(self) -> tuple[str, ...]:
        return "config.json", "tokenizer.json", self.weights


ENGLISH = LocalModel(
    "Xenova/all-MiniLM-L6-v2",
    languages=frozenset({"en"}),
    akin_from=0.3,
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    weights="onnx/model_quantized.onnx",
    size=23_684_681,
)
MULTILINGUAL = LocalModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    weights="model.safetensors",
    size=479_723_763,
)
ENTAILMENT = LocalModel(
    "cross-encoder/nli-deberta-v3-xsmall",
    languages=frozenset({"en"}),
    revision="a150876415327c80daeff35ca6f68f5ed8cf5c24",
    weights="model.safetensors",
    size=292_010_849,
)
# These can be chosen as the embedder.
MODELS = {model.name: model for model in (ENGLISH, MULTILINGUAL)}
LOCAL_MODELS = MODELS | {ENTAILMENT.name: ENTAILMENT}
