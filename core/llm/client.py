"""Asks the model, waits for so long and no longer, and records what it cost.

Never call this inside a transaction: every other writer would wait for the model too.
"""

import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from core.errors import Unavailable
from core.llm.connection import Connection, required
from core.models import ModelCall, User
from core.text.sentences import one_line
from core.text.tokens import count_tokens

Message = dict[str, str]

ATTEMPTS = 3
FIRST_PAUSE = 0.5  # seconds, doubled each time
LONGEST_PAUSE = 20
CONNECTING = 5
QUOTED = 200  # characters of a server's own complaint
PASSING = (408, 409, 429, 500, 502, 503, 504)

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class ModelFailure(Unavailable):
    status = 502

    def __init__(self, detail: str, code: str, pause: float | None = None) -> None:
        super().__init__(detail, code=code)
        self.pause = pause  # the least to wait before asking again. None if that is no use


def complete(
    messages: Sequence[Message],
    *,
    purpose: str,
    user: User | None,
    max_tokens: int,
    connection: Connection | None = None,
) -> str:
    connection = connection or required()
    call = ModelCall(user=user, purpose=purpose, model=connection.model[:200])
    try:
        answer = _persistently(connection, {"messages": messages, "max_tokens": max_tokens})
        text = _text_of(answer)
        _count(call, answer.get("usage"), messages, text)
        if not (reply := _THINKING.sub("", text).strip()):
            raise ModelFailure(_("The model answered with nothing."), "model_silent")
        return _without_key(reply, connection)
    except ModelFailure as failure:
        call.failure = failure.code
        raise
    finally:
        call.save()


def _persistently(connection: Connection, request: dict[str, Any]) -> Any:
    for attempt in range(ATTEMPTS - 1):
        try:
            return _ask(connection, request)
        except ModelFailure as failure:
            if failure.pause is None or failure.pause > LONGEST_PAUSE:
                raise
            time.sleep(max(failure.pause, FIRST_PAUSE * 2**attempt))
    return _ask(connection, request)


def _ask(connection: Connection, request: dict[str, Any]) -> Any:
    """The library's errors are not chained to ours, as they may quote the key."""
    import openai  # takes a second, which an installation without a model never needs

    patience = openai.Timeout(settings.LLM_PATIENCE, connect=CONNECTING)
    key = connection.key or "none"
    try:
        with openai.OpenAI(
            base_url=connection.url, api_key=key, timeout=patience, max_retries=0
        ) as client:
            calls = client.chat.completions.with_raw_response
            return json.loads(calls.create(model=connection.model, **request).content)
    except openai.APITimeoutError:
        raise ModelFailure(
            _("The model's server did not answer in time."), "model_timeout"
        ) from None
    except openai.APIConnectionError:
        detail = _("The model's server could not be reached, or hung up.")
        raise ModelFailure(detail, "model_unreachable", pause=0) from None
    except openai.APIStatusError as error:
        raise _refusal(error, connection) from None
    except (ValueError, RecursionError):
        raise _garbled() from None


def _refusal(error: Any, connection: Connection) -> ModelFailure:
    status = error.status_code
    if status in (401, 403):  # such a complaint often quotes part of the key
        return ModelFailure(_("The model's server refused the key (%d).") % status, "model_key")
    said = error.body.get("message") if isinstance(error.body, dict) else None
    complaint = _without_key(one_line(said), connection)[:QUOTED] if isinstance(said, str) else ""
    detail = (_("The model's server answered %d.") % status + " " + _printable(complaint)).strip()
    pause = (
        _retry_after(error.response.headers.get("Retry-After", "")) if status in PASSING else None
    )
    return ModelFailure(detail, "model_busy" if status == 429 else "model_refused", pause)


def _retry_after(header: str) -> float:
    if header.isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0


def _text_of(answer: Any) -> str:
    try:
        content = answer["choices"][0]["message"].get("content") or ""
        parts = (
            [content] if isinstance(content, str) else [part.get("text", "") for part in content]
        )
        return _printable("".join(parts))
    except (LookupError, TypeError, AttributeError):
        raise _garbled() from None


def _count(call: ModelCall, usage: Any, messages: Sequence[Message], text: str) -> None:
    names = ("prompt_tokens", "completion_tokens")
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else [None]
    call.is_estimated = not all(isinstance(count, int) and 0 <= count < 2**31 for count in counts)
    if call.is_estimated:
        counts = [sum(count_tokens(message["content"]) for message in messages), count_tokens(text)]
    for name, count in zip(names, counts, strict=True):
        setattr(call, name, count)


def _garbled() -> ModelFailure:
    detail = _("The answer was no chat completion. Does the address end in /v1?")
    return ModelFailure(detail, "model_garbled")


def _without_key(text: str, connection: Connection) -> str:
    """Local servers take any word as a key, and a short one would be cut out of ordinary text."""
    return text.replace(connection.key, "…") if len(connection.key) >= 8 else text


def _printable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
