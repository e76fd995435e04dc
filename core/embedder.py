"""Turns text into vectors. It is optional: without it, recall goes by keywords."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any, Protocol

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from analysis.text.language import CODES
from analysis.text.words import digest

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

OFF = "none"
MAX_CHARACTERS = 2_000  # This fills a local model's window, and fits within any server's.
QUERIES_AT_ONCE = 16
MAX_PENDING = 20_000
BACKOFF_SECONDS = 30  # Queries skip the embedder for this long after a failure.


class Encoder(Protocol):
    def __call__(self, texts: Sequence[str], *, is_urgent: bool) -> Sequence[Any]: ...


@dataclass(frozen=True)
class EmbeddingModel:
    name: str
    file: str = ""
    languages: frozenset[str] = frozenset(CODES)
    akin_from: float = 0.4  # From this cosine up, two texts are about the same thing.
    url: str = ""


MODELS = {
    model.name: model
    for model in [
        EmbeddingModel(
            "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", frozenset({"en"}), 0.3
        ),
        EmbeddingModel(
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "model.safetensors"
        ),
    ]
}


class EmbedderState(StrEnum):
    OFF = "off"
    LOADING = "loading"
    READY = "ready"
    UNAVAILABLE = "unavailable"


class EmbedderFailure(Exception):
    """The model gave no usable answer."""


class Embedder:
    def __init__(self, model: EmbeddingModel) -> None:
        self.model = model
        # The name is stored with each vector. Two servers may mean different models by one name.
        self.name = f"{model.name[:150]}@{digest(model.url)[:8]}" if model.url else model.name
        self.state = EmbedderState.LOADING
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()
        self._retry_at = 0.0
        self._background, self._queries = ThreadPoolExecutor(1), ThreadPoolExecutor(QUERIES_AT_ONCE)
        self._pending: dict[str, tuple[Future[Vectors], int]] = {}  # The keys are digests.

    def load(self, *, download: bool) -> bool:
        """Return whether the model is ready. Only with `download` does it wait for the network."""
        if self._encoder is None and self._loading.acquire(blocking=download):
            try:
                self._encoder = self._encoder or _open(self.model, download=download)
                self.state = EmbedderState.READY
            except Exception as error:
                if download:
                    self._fail(error)
            finally:
                self._loading.release()
        return self._encoder is not None

    def begin(self, texts: Sequence[str]) -> None:
        """Start encoding, in the background, texts that `embed` will be asked for."""
        if texts and self._encoder and not self.model.url:  # A server gets only committed text.
            vectors = self._background.submit(self._encode, texts, is_urgent=False)
            # Refused writes, and other processes, leave some unused.
            if len(self._pending) > MAX_PENDING:
                self._pending.clear()
            self._pending.update({digest(text): (vectors, row) for row, text in enumerate(texts)})

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one unit vector for each text."""
        pending = {
            text: found for text in texts if (found := self._pending.pop(digest(text), None))
        }
        vectors = {text: batch.result()[row] for text, (batch, row) in pending.items()}
        if rest := [text for text in texts if text not in vectors]:
            vectors |= zip(rest, self._encode(rest, is_urgent=False), strict=True)
        return np.array([vectors[text] for text in texts])

    def _encode(self, texts: Sequence[str], *, is_urgent: bool) -> Vectors:
        if self._encoder is None:
            raise EmbedderFailure("The embedder is not loaded.")
        try:
            rows = self._encoder([text[:MAX_CHARACTERS] for text in texts], is_urgent=is_urgent)
            vectors = _unit_rows(np.array(rows, np.float32), len(texts))
        except Exception as error:
            self._fail(error)
            raise EmbedderFailure from error
        self.state, self._retry_at = EmbedderState.READY, 0.0
        return vectors

    def embed_query(self, text: str, code: str) -> Callable[[], Vectors | None]:
        """Start encoding a query on another thread, and return a function that waits for it.

        That function returns None if the model is not ready, or does not know the language.
        """
        is_backing_off = time.monotonic() < self._retry_at
        if code not in self.model.languages or is_backing_off or not self.load(download=False):
            return lambda: None
        has_begun = threading.Event()

        def encode() -> Vectors | None:
            has_begun.set()
            with suppress(EmbedderFailure):
                return np.asarray(self._encode([text], is_urgent=True)[0])
            return None

        vector = self._queries.submit(encode)
        has_begun.wait()  # Otherwise the other thread would get the GIL only after this one.
        return vector.result

    def _fail(self, error: Exception) -> None:
        if self.state is not EmbedderState.UNAVAILABLE:
            logger.warning("%s (%s)", explain(EmbedderState.UNAVAILABLE), type(error).__name__)
        self.state, self._retry_at = EmbedderState.UNAVAILABLE, time.monotonic() + BACKOFF_SECONDS


def current() -> Embedder | None:
    return (
        None
        if settings.EMBEDDER == OFF
        else _embedder_named(settings.EMBEDDER, settings.EMBEDDER_URL)
    )


def warm_up() -> None:
    if embedder := current():
        embedder.load(download=True)


def state() -> EmbedderState:
    return embedder.state if (embedder := current()) else EmbedderState.OFF


def explain(state: EmbedderState) -> str:
    trouble = _("The embedder could not be downloaded from huggingface.co.")
    if settings.EMBEDDER_URL:
        trouble = _("The embedding server gives no usable answer.")
    meanwhile = _("Recall goes by keywords, and memories are embedded once it works.")
    return {
        EmbedderState.OFF: _("The embedder is turned off. Recall goes by keywords."),
        EmbedderState.LOADING: _("The embedder is loading. Until then, recall goes by keywords."),
        EmbedderState.READY: _("Recall goes by keywords and by meaning."),
        EmbedderState.UNAVAILABLE: f"{trouble} {meanwhile}",
    }[state]


def to_bytes(vector: Vectors) -> bytes:
    return vector.astype("<f4").tobytes()


def from_bytes(stored: bytes) -> Vectors:
    return np.frombuffer(stored, dtype="<f4")


@cache
def _embedder_named(name: str, url: str) -> Embedder:
    return Embedder(EmbeddingModel(name, url=url) if url else MODELS[name])


def _open(model: EmbeddingModel, *, download: bool) -> Encoder:
    # These are imported late, because each takes half a second and most commands need neither.
    if model.url:
        from analysis.encoders.remote import RemoteEncoder

        return RemoteEncoder(model.name, model.url, settings.EMBEDDER_KEY)
    from analysis.encoders.local import LocalEncoder

    return LocalEncoder(model.name, model.file, settings.MODELS_DIR, download=download)


def _unit_rows(vectors: Vectors, count: int) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(vectors) != count or not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("These are no vectors of the texts.")
    return np.asarray(vectors / lengths)
