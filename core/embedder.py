"""Turns text into vectors. It is optional: without it, recall goes by keywords."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _
from numpy.typing import NDArray

if TYPE_CHECKING:
    from fastembed import TextEmbedding

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

OFF = "none"
READ_CHARACTERS = 4_000  # more than fills the model's window


@dataclass(frozen=True)
class Model:
    name: str
    file: str
    dimensions: int
    languages: frozenset[str]


MODELS = {
    model.name: model
    for model in [
        Model("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", 384, frozenset({"en"}))
    ]
}


class State(StrEnum):
    OFF = "off"
    LOADING = "loading"
    READY = "ready"
    UNAVAILABLE = "unavailable"


class Embedder:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.state = State.LOADING
        self._engine: TextEmbedding | None = None
        self._loading = threading.Lock()

    def load(self, *, download: bool) -> bool:
        """Whether the model is ready. Unless told to download, this never waits for the network."""
        if self._engine is None and self._loading.acquire(blocking=download):
            try:
                self._engine = self._engine or _open(self.model, download=download)
                self.state = State.READY
            except Exception as error:
                if download and self.state is not State.UNAVAILABLE:
                    self.state = State.UNAVAILABLE
                    logger.warning("%s (%s)", explain(self.state), type(error).__name__)
            finally:
                self._loading.release()
        return self._engine is not None

    def embed(self, texts: Sequence[str]) -> Vectors:
        if self._engine is None:
            raise RuntimeError("The embedder is not loaded.")
        # One at a time: in a batch, a quantised model's answer depends on the other texts.
        rows = self._engine.embed([text[:READ_CHARACTERS] for text in texts], batch_size=1)
        return np.array(list(rows), dtype=np.float32)


def current() -> Embedder | None:
    return None if settings.EMBEDDER == OFF else _embedder_named(settings.EMBEDDER)


def warm_up() -> None:
    if embedder := current():
        embedder.load(download=True)


def state() -> State:
    return embedder.state if (embedder := current()) else State.OFF


def explain(state: State) -> str:
    return {
        State.OFF: _("The embedder is turned off. Recall goes by keywords."),
        State.LOADING: _("The embedder is loading. Until then, recall goes by keywords."),
        State.READY: _("Recall goes by keywords and by meaning."),
        State.UNAVAILABLE: _(
            "The embedder could not be downloaded from huggingface.co. Recall goes by keywords, "
            "and memories are embedded once the download succeeds."
        ),
    }[state]


def to_bytes(vector: Vectors) -> bytes:
    return vector.astype("<f4").tobytes()


def from_bytes(stored: bytes) -> Vectors:
    return np.frombuffer(stored, dtype="<f4")


@cache
def _embedder_named(name: str) -> Embedder:
    return Embedder(MODELS[name])


def _open(model: Model, *, download: bool) -> "TextEmbedding":
    folder = _fetch(model, download=download)
    # Imported late: it takes half a second, and most commands never need it.
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"] != model.name for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            model.name,
            pooling=PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=model.name),
            dim=model.dimensions,
            model_file=model.file,
        )
    return TextEmbedding(
        model.name, str(settings.MODELS_DIR), threads=1, specific_model_path=str(folder)
    )


def _fetch(model: Model, *, download: bool) -> Path:
    """The model's folder. fastembed's own download would sleep for 40 seconds when offline."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    files = ["config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json"]
    paths = []
    for file in [*files, model.file]:
        path = try_to_load_from_cache(model.name, file, cache_dir=settings.MODELS_DIR)
        if not isinstance(path, str):
            if not download:
                raise FileNotFoundError(file)
            path = hf_hub_download(model.name, file, cache_dir=settings.MODELS_DIR)
        paths.append(Path(path))
    return paths[0].parent
