"""Lets the heads that read one batch of texts share the sentence model's work on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_states: ContextVar[dict[str, dict[str, Any]] | None] = ContextVar("states", default=None)


@contextmanager
def shared_states() -> Iterator[None]:
    """Keep the states of each text until the block ends, and no longer, as it may be erased."""
    token = _states.set({})
    try:
        yield
    finally:
        _states.reset(token)


def states_of(model: str) -> dict[str, Any]:
    shared = _states.get()
    return {} if shared is None else shared.setdefault(model, {})
