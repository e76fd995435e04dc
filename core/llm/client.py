"""Calls the model with a timeout and retries, and records what the call cost.

Never call this inside a transaction: every other writer would wait for the model too.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from django.conf import settings

from analysis.text.tokens import count_tokens
from core.database import release_connection
from core.input_limits import load_json
from core.llm import failures
from core.llm.answers import Answer
from core.llm.connection import Connection, lost_key_advice, required
from core.llm.failures import ModelFailure
from core.llm.quirks import LIMITS, Quirks
from core.llm.roles import Message
from core.models import ModelCall, User
from core.text.messages import text_of

if TYPE_CHECKING:
    from openai import APIResponse, OpenAI

T = TypeVar("T")

ATTEMPTS = 3
FIRST_PAUSE = 0.5  # It is in seconds, and doubles with each attempt.
LONGEST_PAUSE = 20
CONNECT_TIMEOUT = 5
QUOTE = 24  # A server quotes the prompt if its error has this many characters of it.


def complete(
    messages: Sequence[Message],
    *,
    purpose: str,
    user: User | None,
    max_tokens: int,
    connection: Connection | None = None,
) -> str:
    call = Call(connection or required(), messages, {"max_tokens": max_tokens}, user, purpose)
    return call.parsed(str)


class Call:
    """One question to the model, with the requests that it takes to get an answer."""

    def __init__(
        self,
        connection: Connection,
        messages: Sequence[Message],
        fields: Mapping[str, Any],
        user: User | None,
        purpose: str,
    ) -> None:
        self.connection, self.messages, self.fields = connection, messages, fields
        self.record = ModelCall(user=user, purpose=purpose, model=connection.label)
        self.quirks = self.known_quirks = Quirks.of(connection)
        self.answer = Answer()

    def parsed(self, read: Callable[[str], T]) -> T:
        """Return what `read` makes of the reply, and record the call."""
        try:
            _require_text(self.whole())
            if not (reply := self.answer.reply.strip()):
                raise failures.exhausted() if self.answer.is_exhausted else failures.silent()
            return read(reply)
        except ModelFailure as failure:
            self.note_failure(failure)
            raise
        finally:
            self.record.save()

    def whole(self) -> dict[str, Any]:
        def read(response: "APIResponse[Any]") -> dict[str, Any]:
            try:
                return self.take(response.read().decode(errors="replace"))
            finally:
                response.close()

        while True:
            body = self.send(self.fields, read)
            self.answer.finish_reason = self.answer.finish_reason or "stop"
            if not self.needs_room():
                return body

    def send(self, fields: Mapping[str, Any], read: "Callable[[APIResponse[Any]], T]") -> T:
        """Send the request until the server accepts it, and give `read` the unread response."""
        if self.connection.is_key_lost:
            raise ModelFailure(lost_key_advice(), "model_key")
        release_connection()
        pauses = (FIRST_PAUSE * 2**attempt for attempt in range(ATTEMPTS - 1))
        while True:
            self.answer = Answer(self.quirks.begins_in_thought)
            try:
                with failures.translate_errors(self.connection):
                    return read(
                        _request(self.connection, self.quirks.request(self.messages, fields))
                    )
            except ModelFailure as failure:
                tried = self.quirks
                self.quirks = tried.after(failure.complaint, self.messages, fields)
                if self.quirks != tried:
                    continue
                pause = next(pauses, None)
                if pause is None or failure.pause is None or failure.pause > LONGEST_PAUSE:
                    raise
                time.sleep(max(failure.pause, pause))

    def take(self, payload: str) -> dict[str, Any]:
        """Parse a whole answer or one chunk, and add its text to `answer`."""
        if not isinstance(body := load_json(failures.without_key(payload, self.connection)), dict):
            raise failures.garbled()
        failures.raise_reported(body, self.connection)
        if not isinstance(body.get("choices", [] if "usage" in body else None), list):
            raise failures.garbled()
        self.answer.add(body)
        return body

    @property
    def lacks_room(self) -> bool:
        """Tell whether thinking has used up a limit that can still be raised."""
        is_limited = any(isinstance(self.fields.get(name), int) for name in LIMITS)
        return is_limited and not self.quirks.thinks and self.answer.is_exhausted

    def needs_room(self) -> bool:
        """Count a finished answer, learn from it, and tell whether to ask again with more room."""
        self.count_usage()
        answer, lacks_room = self.answer, self.lacks_room
        thinks = self.quirks.thinks or lacks_room or answer.has_thought
        begins_in_thought = answer.begins_in_thought
        if answer.reply and self.messages[-1]["role"] != "assistant":  # A prefill may open the tag.
            begins_in_thought = answer.has_lone_tag
        self.quirks = replace(self.quirks, thinks=thinks, begins_in_thought=begins_in_thought)
        if self.quirks != self.known_quirks and not lacks_room:
            self.quirks.save(self.connection)
        return lacks_room

    def count_usage(self) -> None:
        usage, names = self.answer.usage, ("prompt_tokens", "completion_tokens")
        counts: Any = [usage.get(name) for name in names] if isinstance(usage, dict) else [None]
        if not all(isinstance(count, int) and 0 <= count < 2**30 for count in counts):
            sent = sum(count_tokens(str(message.get("content"))) for message in self.messages)
            counts, self.record.is_estimated = [sent, count_tokens(self.answer.said)], True
        self.record.prompt_tokens += counts[0]
        self.record.completion_tokens += counts[1]

    def note_failure(self, failure: ModelFailure) -> None:
        """Record the reason, up to where it quotes the prompt. That text may be erased later."""
        sent = " ".join(" ".join(text_of(m.get("content")) or "" for m in self.messages).split())
        reason = failure.detail
        quotes = (n for n in range(len(reason) - QUOTE + 1) if reason[n : n + QUOTE] in sent)
        self.record.failure, self.record.reason = failure.code, reason[: next(quotes, None)]


def _require_text(body: Any) -> None:
    with suppress(LookupError, TypeError, AttributeError):
        if text_of(body["choices"][0]["message"].get("content")) is not None:
            return
    raise failures.garbled()


def _request(connection: Connection, body: Mapping[str, Any]) -> "APIResponse[Any]":
    calls = _client(connection, settings.LLM_PATIENCE).chat.completions.with_streaming_response
    # Passed as `messages`, each would be checked against the library's types, which is slow.
    return calls.create(model=connection.model, messages=[], extra_body=body).__enter__()


@lru_cache(maxsize=2)
def _client(connection: Connection, seconds: float) -> "OpenAI":
    import openai  # This takes a second, which an installation without a model is spared.

    timeout, key = openai.Timeout(seconds, connect=CONNECT_TIMEOUT), connection.key or "none"
    return openai.OpenAI(
        base_url=connection.url, api_key=key, timeout=timeout, max_retries=0, http_client=_http()
    )


@cache
def _http() -> Any:
    """Return one shared HTTP client, as reading the certificates takes a tenth of a second."""
    import openai

    return openai.DefaultHttpxClient()
