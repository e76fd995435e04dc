"""Calls the model with a timeout and retries, and records what the call cost.

Never call this inside a transaction: every other writer would wait for the model too.
"""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from django.conf import settings
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from analysis.text.tokens import count_tokens
from core.database import release_connection
from core.errors import Unavailable
from core.input_limits import OverLimit, load_json
from core.llm.connection import Connection, lost_key_advice, required
from core.models import ModelCall, User
from core.text.messages import text_of

if TYPE_CHECKING:
    from openai import APIResponse, OpenAI

Message = dict[str, Any]
T = TypeVar("T")

ATTEMPTS = 3
FIRST_PAUSE = 0.5  # It is in seconds, and doubles with each attempt.
LONGEST_PAUSE = 20
CONNECT_TIMEOUT = 5
QUOTED = 200  # This many characters of a server's own error are quoted.
RETRY_STATUSES = (408, 409, 429, 500, 502, 503, 504)

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class ModelFailure(Unavailable):
    status = 502
    is_down = False  # A server is down while it loads a model, for example.

    def __init__(self, detail: str, code: str, pause: float | None = None) -> None:
        super().__init__(detail, code=code)
        self.pause = pause  # It is the least wait before a retry, or None if a retry is no use.

    @property
    def is_outage(self) -> bool:
        """Return whether any other request would have failed too."""
        return self.code in ("model_busy", "model_key", "model_unreachable") or self.is_down


def complete(
    messages: Sequence[Message],
    *,
    purpose: str,
    user: User | None,
    max_tokens: int,
    connection: Connection | None = None,
) -> str:
    fields, server = {"max_tokens": max_tokens}, connection or required()
    return complete_and_parse(
        messages, str, fields=fields, purpose=purpose, user=user, connection=server
    )


def complete_and_parse(
    messages: Sequence[Message],
    read: Callable[[str], T],
    *,
    fields: Mapping[str, Any],
    purpose: str,
    user: User | None,
    connection: Connection,
) -> T:
    call = ModelCall(user=user, purpose=purpose, model=connection.label)
    try:
        answer = whole_answer(connection, messages, fields)
        text = _text_of(answer)
        count_usage(call, answer.get("usage"), messages, text)
        if not (reply := without_thinking(text)):
            raise silent()
        return read(reply)
    except ModelFailure as failure:
        call.failure = failure.code
        raise
    finally:
        call.save()


def whole_answer(
    connection: Connection, messages: Sequence[Message], fields: Mapping[str, Any]
) -> dict[str, Any]:
    def ask() -> dict[str, Any]:
        with _request(connection, messages, fields) as response:
            return parse(response.read().decode(errors="replace"), connection)

    return _with_retries(connection, ask)


def open_answer(
    connection: Connection, messages: Sequence[Message], fields: Mapping[str, Any]
) -> "closing[APIResponse[Any]]":
    """Return the response as soon as the server accepts the request, with its body unread."""
    response = _with_retries(connection, lambda: _request(connection, messages, fields).__enter__())
    return closing(response)


def _with_retries(connection: Connection, ask: Callable[[], T]) -> T:
    if connection.is_key_lost:
        raise ModelFailure(lost_key_advice(), "model_key")
    release_connection()
    for attempt in range(ATTEMPTS - 1):
        try:
            with translate_errors(connection):
                return ask()
        except ModelFailure as failure:
            if failure.pause is None or failure.pause > LONGEST_PAUSE:
                raise
            time.sleep(max(failure.pause, FIRST_PAUSE * 2**attempt))
    with translate_errors(connection):
        return ask()


def _request(
    connection: Connection, messages: Sequence[Any], fields: Mapping[str, Any]
) -> "AbstractContextManager[APIResponse[Any]]":
    calls = _client(connection, settings.LLM_PATIENCE).chat.completions.with_streaming_response
    # Passed as `messages`, each would be checked against the library's types, which is slow.
    return calls.create(
        model=connection.model, messages=[], extra_body={**fields, "messages": messages}
    )


def parse(payload: str, connection: Connection) -> dict[str, Any]:
    if not isinstance(answer := load_json(without_key(payload, connection)), dict):
        raise garbled()
    return answer


@contextmanager
def translate_errors(connection: Connection) -> Iterator[None]:
    """Turn the library's errors into ours, without chaining them, as they may quote the key."""
    import httpx2
    import openai

    try:
        yield
    except (openai.APITimeoutError, httpx2.TimeoutException):
        detail = _("The model's server did not answer in time.")
        raise ModelFailure(detail, "model_timeout") from None
    except (openai.APIConnectionError, httpx2.RequestError):
        detail = _("The model's server could not be reached, or hung up.")
        raise ModelFailure(detail, "model_unreachable", pause=0) from None
    except openai.APIStatusError as error:
        raise _refusal(error, connection) from None
    except (ValueError, RecursionError, OverLimit):
        raise garbled() from None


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


def _refusal(error: Any, connection: Connection) -> ModelFailure:
    status = error.status_code
    if status in (401, 403):  # The server's own message often quotes part of the key.
        return ModelFailure(_("The model's server refused the key (%d).") % status, "model_key")
    message = error.body.get("message") if isinstance(error.body, dict) else None
    complaint = (
        without_key(one_line(message), connection)[:QUOTED] if isinstance(message, str) else ""
    )
    detail = (_("The model's server answered %d.") % status + " " + printable(complaint)).strip()
    retry_after = error.response.headers.get("Retry-After", "")
    pause = _retry_after(retry_after) if status in RETRY_STATUSES else None
    failure = ModelFailure(detail, "model_busy" if status == 429 else "model_refused", pause)
    failure.is_down = status in (502, 503, 504)
    return failure


def _retry_after(header: str) -> float:
    if header.isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0


def _text_of(answer: Any) -> str:
    with suppress(LookupError, TypeError, AttributeError):
        if (text := text_of(answer["choices"][0]["message"].get("content"))) is not None:
            return printable(text)
    raise garbled()


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


def count_usage(call: ModelCall, usage: Any, messages: Sequence[Message], text: str) -> None:
    names = ("prompt_tokens", "completion_tokens")
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else [None]
    call.is_estimated = not all(isinstance(count, int) and 0 <= count < 2**31 for count in counts)
    if call.is_estimated:
        sent = sum(count_tokens(str(message.get("content"))) for message in messages)
        counts = [sent, count_tokens(text)]
    for name, count in zip(names, counts, strict=True):
        setattr(call, name, count)


def silent() -> ModelFailure:
    return ModelFailure(_("The model answered with nothing."), "model_silent")


def garbled() -> ModelFailure:
    detail = _("The answer was no chat completion. Does the address end in /v1?")
    return ModelFailure(detail, "model_garbled")


def without_key(text: str, connection: Connection) -> str:
    """Hide the key, unless it is short: local servers take any ordinary word as a key."""
    return text.replace(connection.key, "…") if len(connection.key) >= 8 else text


def printable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
