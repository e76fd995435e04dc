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
READ_CHARACTERS = 2_000  # more than fills a local model's window, and within any server's
QUERIES_AT_ONCE = 16
MOST_BEGUN = 20_000  # texts
REST_SECONDS = 30  # after a failure, for which queries do not ask again


class Encoder(Protocol):
    def __call__(self, texts: Sequence[str], *, is_urgent: bool) -> Sequence[Any]: ...


@dataclass(frozen=True)
class Model:
    name: str
    file: str = ""
    languages: frozenset[str] = frozenset(CODES)
    akin_from: float = 0.4  # the cosine from which two texts are about the same thing
    url: str = ""


MODELS = {
    model.name: model
    for model in [
        Model("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", frozenset({"en"}), 0.3),
        Model("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "model.safetensors"),
    ]
}


class State(StrEnum):
    OFF = "off"
    LOADING = "loading"
    READY = "ready"
    UNAVAILABLE = "unavailable"


class Failure(Exception):
    """The model gave no usable answer."""


class Embedder:
    def __init__(self, model: Model) -> None:
        self.model = model
        # Stored with each vector. Two servers may mean different models by one name.
        self.name = f"{model.name[:150]}@{digest(model.url)[:8]}" if model.url else model.name
        self.state = State.LOADING
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()
        self._resting_until = 0.0
        self._aside, self._queries = ThreadPoolExecutor(1), ThreadPoolExecutor(QUERIES_AT_ONCE)
        self._begun: dict[str, tuple[Future[Vectors], int]] = {}  # by each text's digest

    def load(self, *, download: bool) -> bool:
        """Whether the model is ready. Unless told to download, this never waits for the network."""
        if self._encoder is None and self._loading.acquire(blocking=download):
            try:
                self._encoder = self._encoder or _open(self.model, download=download)
                self.state = State.READY
            except Exception as error:
                if download:
                    self._fail(error)
            finally:
                self._loading.release()
        return self._encoder is not None

    def begin(self, texts: Sequence[str]) -> None:
        """Start on texts that `embed` will be asked for."""
        if texts and self._encoder and not self.model.url:  # a server sees only what is committed
            vectors = self._aside.submit(self._encode, texts, is_urgent=False)
            if len(self._begun) > MOST_BEGUN:  # left by writes that were refused, or done elsewhere
                self._begun.clear()
            self._begun.update({digest(text): (vectors, row) for row, text in enumerate(texts)})

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length one for each text."""
        begun = {text: found for text in texts if (found := self._begun.pop(digest(text), None))}
        vectors = {text: batch.result()[row] for text, (batch, row) in begun.items()}
        if rest := [text for text in texts if text not in vectors]:
            vectors |= zip(rest, self._encode(rest, is_urgent=False), strict=True)
        return np.array([vectors[text] for text in texts])

    def _encode(self, texts: Sequence[str], *, is_urgent: bool) -> Vectors:
        if self._encoder is None:
            raise Failure("The embedder is not loaded.")
        try:
            rows = self._encoder([text[:READ_CHARACTERS] for text in texts], is_urgent=is_urgent)
            vectors = _unit_rows(np.array(rows, np.float32), len(texts))
        except Exception as error:
            self._fail(error)
            raise Failure from error
        self.state, self._resting_until = State.READY, 0.0
        return vectors

    def embed_query(self, text: str, code: str) -> Callable[[], Vectors | None]:
        """Begins on another core, while the caller gets on with the keywords. Call it to wait.

        It gives None if there is no vector to be had at once, or it would be noise: in a language
        that the model never learned.
        """
        is_resting = time.monotonic() < self._resting_until
        if code not in self.model.languages or is_resting or not self.load(download=False):
            return lambda: None
        has_begun = threading.Event()

        def encode() -> Vectors | None:
            has_begun.set()
            with suppress(Failure):
                return np.asarray(self._encode([text], is_urgent=True)[0])
            return None

        vector = self._queries.submit(encode)
        has_begun.wait()  # or the other thread would get the interpreter only when this one is done
        return vector.result

    def _fail(self, error: Exception) -> None:
        if self.state is not State.UNAVAILABLE:
            logger.warning("%s (%s)", explain(State.UNAVAILABLE), type(error).__name__)
        self.state, self._resting_until = State.UNAVAILABLE, time.monotonic() + REST_SECONDS


def current() -> Embedder | None:
    if settings.EMBEDDER == OFF:
        return None
    return _embedder_named(settings.EMBEDDER, settings.EMBEDDER_URL)


def warm_up() -> None:
    if embedder := current():
        embedder.load(download=True)


def state() -> State:
    return embedder.state if (embedder := current()) else State.OFF


def explain(state: State) -> str:
    trouble = _("The embedder could not be downloaded from huggingface.co.")
    if settings.EMBEDDER_URL:
        trouble = _("The embedding server gives no usable answer.")
    meanwhile = _("Recall goes by keywords, and memories are embedded once it works.")
    return {
        State.OFF: _("The embedder is turned off. Recall goes by keywords."),
        State.LOADING: _("The embedder is loading. Until then, recall goes by keywords."),
        State.READY: _("Recall goes by keywords and by meaning."),
        State.UNAVAILABLE: f"{trouble} {meanwhile}",
    }[state]


def to_bytes(vector: Vectors) -> bytes:
    return vector.astype("<f4").tobytes()


def from_bytes(stored: bytes) -> Vectors:
    return np.frombuffer(stored, dtype="<f4")


@cache
def _embedder_named(name: str, url: str) -> Embedder:
    return Embedder(Model(name, url=url) if url else MODELS[name])


def _open(model: Model, *, download: bool) -> Encoder:
    # Imported late: each takes half a second, and most commands need neither.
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
