"""Loads the models, and turns text into vectors. Without them, recall goes by keywords."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from analysis.encoders.catalogue import (
    ENGLISH,
    ENTAILMENT,
    LOCAL_MODELS,
    MULTILINGUAL,
    EmbeddingModel,
    LocalModel,
)
from analysis.text.words import digest

if TYPE_CHECKING:
    from analysis.encoders.local import EntailmentModel, LocalEncoder

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

OFF = "none"
MAX_CHARACTERS = 2_000  # This fills a local model's window.
QUERIES_AT_ONCE = 16
MAX_PENDING = 20_000
BACKOFF_SECONDS = 30  # Queries skip the embedder for this long after a failure.
DOWNLOAD_BACKOFF_SECONDS = 300  # Reading a text starts no download for this long after a failure.


class Encoder(Protocol):
    def __call__(self, texts: Sequence[str], *, is_urgent: bool) -> Sequence[Any]: ...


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
        self._is_repaired = False
        self._loading, self._downloading = threading.Lock(), threading.RLock()
        self._retry_at = self._download_at = 0.0
        self._background, self._queries = ThreadPoolExecutor(1), ThreadPoolExecutor(QUERIES_AT_ONCE)
        self._pending: dict[str, tuple[Future[Vectors], int]] = {}  # The keys are digests.

    def load(self, *, download: bool) -> bool:
        """Return whether the model is ready. Only with `download` does it wait for the network."""
        if self._encoder is None and download:
            self._download_and_open()
        else:
            with suppress(Exception):  # The attempt that may download reports what is wrong.
                self._open(blocking=False)
        return self._encoder is not None

    def encoder(self, *, download: bool) -> Encoder | None:
        """Return the encoder if it can be had. A download that has just failed is not repeated.

        Unlike `load`, this waits for another thread that is reading the model from the disk.
        """
        if self._encoder is None and download:
            with self._downloading:
                if time.monotonic() >= self._download_at:
                    self._download_and_open()
        with suppress(Exception):
            self._open(blocking=True)
        return self._encoder

    def _download_and_open(self) -> None:
        with self._downloading:
            try:
                _download(self.model)
                self._open_or_repair()
            except Exception as error:
                self._download_at = time.monotonic() + DOWNLOAD_BACKOFF_SECONDS
                self._fail(error)

    def _open_or_repair(self) -> None:
        """Open the model. If its files are broken, fetch them again, but only once."""
        try:
            self._open(blocking=True)
        except Exception:
            if self._is_repaired:
                raise
            _download(self.model, anew=True)
            self._is_repaired = True
            self._open(blocking=True)

    def download(self) -> None:
        """Fetch the files of a model that is not needed yet, and leave it unloaded."""
        with self._downloading:
            try:
                _download(self.model)
            except Exception as error:
                self._fail(error)

    def _open(self, *, blocking: bool) -> None:
        if self._encoder is None and self._loading.acquire(blocking=blocking):
            try:
                self._encoder = self._encoder or _new_encoder(self.model)
                self.state = EmbedderState.READY
            finally:
                self._loading.release()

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
            trouble = f"{self.name} could not be downloaded or loaded."
            if self.model.name == settings.EMBEDDER and self.model.url == settings.EMBEDDER_URL:
                trouble = explain(EmbedderState.UNAVAILABLE)
            logger.warning("%s (%s)", trouble, type(error).__name__)
        self.state, self._retry_at = EmbedderState.UNAVAILABLE, time.monotonic() + BACKOFF_SECONDS


_embedders: dict[tuple[str, str], Embedder] = {}


def current(language: str = "en") -> Embedder | None:
    """Return the embedder for a world's language. The English model gives way to the other one."""
    if settings.EMBEDDER == OFF:
        return None
    is_unsuited = (
        ENGLISH.name == settings.EMBEDDER and not settings.EMBEDDER_URL and language != "en"
    )
    name = MULTILINGUAL.name if is_unsuited else settings.EMBEDDER
    return _embedder_named(name, settings.EMBEDDER_URL)


def reading_model(language: str = "en", *, wait: bool = False) -> "LocalEncoder | None":
    """Return the model that the heads for a language were trained on, whichever embedder is chosen.

    It returns None if models are turned off or this one is not at hand. Only with `wait` does it
    try to download the model.
    """
    return cast(
        "LocalEncoder | None", local_model(ENGLISH if language == "en" else MULTILINGUAL, wait)
    )


def entailment_model(*, wait: bool = False) -> "EntailmentModel | None":
    return cast("EntailmentModel | None", local_model(ENTAILMENT, wait))


def local_model(model: LocalModel, wait: bool = False) -> Encoder | None:
    is_off = settings.EMBEDDER == OFF
    return None if is_off else _embedder_named(model.name, "").encoder(download=wait)


def warm_up() -> None:
    """Download and load the models. The reading model is small, so it goes first."""
    if embedder := current():
        reading_model(wait=True)
        embedder.encoder(download=True)
        _embedder_named(ENTAILMENT.name, "").download()


def troubles() -> list[str]:
    """Return a sentence about each model that this process needs and cannot have."""
    chosen = current()
    failed = (each for each in _embedders.values() if each.state is EmbedderState.UNAVAILABLE)
    return [
        explain(each.state) if each is chosen else explain_failure(each.model.name)
        for each in list(failed)
        if chosen
    ]


def explain_failure(name: str) -> str:
    return (
        _(
            "The model %s could not be downloaded or loaded. It will be tried again. "
            "Entries that need it wait to be read, and time forgets none of them."
        )
        % name
    )


def state() -> EmbedderState:
    return embedder.state if (embedder := current()) else EmbedderState.OFF


def explain(state: EmbedderState) -> str:
    trouble = _("The embedder could not be downloaded from huggingface.co.")
    if settings.EMBEDDER_URL:
        trouble = _("The embedding server gives no usable answer.")
    meanwhile = _("Recall goes by keywords. Memories are embedded and read once it works.")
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


def _embedder_named(name: str, url: str) -> Embedder:
    if (found := _embedders.get((name, url))) is None:
        created = Embedder(EmbeddingModel(name, url=url) if url else LOCAL_MODELS[name])
        found = _embedders.setdefault((name, url), created)  # Threads that race get the same one.
    return found


def _download(model: EmbeddingModel, *, anew: bool = False) -> None:
    if isinstance(model, LocalModel):
        from analysis.encoders import downloads

        downloads.fetch(model, settings.MODELS_DIR, anew=anew)


def _new_encoder(model: EmbeddingModel) -> Encoder:
    # These are imported late, because each takes half a second and most commands need neither.
    if isinstance(model, LocalModel):
        from analysis.encoders.local import EntailmentModel, LocalEncoder

        kind: Any = EntailmentModel if model.name == ENTAILMENT.name else LocalEncoder
        return cast(Encoder, kind(model, settings.MODELS_DIR))
    from analysis.encoders.remote import RemoteEncoder

    return RemoteEncoder(model.name, model.url, settings.EMBEDDER_KEY)


def _unit_rows(vectors: Vectors, count: int) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(vectors) != count or not np.isfinite(lengths).all():
        raise ValueError("These are no vectors of the texts.")
    return np.asarray(vectors / np.where(lengths, lengths, np.float32(1)))
