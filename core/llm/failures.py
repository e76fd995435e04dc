"""Turns whatever goes wrong with a model's server into a failure that names the reason."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from core.errors import Unavailable
from core.input_limits import OverLimit
from core.llm.connection import Connection

QUOTED = 300  # This many characters of a server's own error are quoted.
BUSY, DOWN = (429, 529), (502, 503, 504)
RETRY_STATUSES = (408, 409, 500, *BUSY, *DOWN)

_FLAGGED = re.compile(r"moderation|flagged|guardrail|content.(?:policy|filter)", re.IGNORECASE)


class ModelFailure(Unavailable):
    status = 502
    is_down = False  # A server is down while it loads a model, for example.
    complaint = ""  # These are the server's own words.

    def __init__(self, detail: str, code: str, pause: float | None = None) -> None:
        super().__init__(detail, code=code)
        self.pause = pause  # It is the least wait before a retry, or None if a retry is no use.

    @property
    def is_outage(self) -> bool:
        """Return whether any other request would have failed too."""
        return self.code in ("model_busy", "model_key", "model_unreachable") or self.is_down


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
        retry_after = error.response.headers.get("Retry-After", "")
        raise _refusal(error.status_code, error.body, connection, retry_after) from None
    except (ValueError, RecursionError, OverLimit):
        raise garbled() from None


def raise_reported(answer: dict[str, Any], connection: Connection) -> None:
    """Raise the error that a server reports with status 200, in the answer or its first choice."""
    error = answer.get("error")
    with suppress(LookupError, TypeError):
        error = error or answer["choices"][0]["error"]
    if error:
        code = error.get("code") if isinstance(error, dict) else None
        raise _refusal(code if isinstance(code, int) else None, error, connection)


def _refusal(
    status: int | None, body: Any, connection: Connection, retry_after: str = ""
) -> ModelFailure:
    complaint = printable(without_key(one_line(_reason_in(body)), connection))
    if len(complaint) > QUOTED:  # llama.cpp gives the reason last, after a piece of its template.
        complaint = f"{complaint[: QUOTED * 2 // 3]} … {complaint[-QUOTED // 3 :]}"
    # OpenRouter answers 403 for one flagged text. About a key, servers often quote part of it.
    if status == 401 or (status == 403 and not _FLAGGED.search(str(body))):
        return ModelFailure(_("The model's server refused the key (%d).") % status, "model_key")
    if status is None:
        detail = _("The model's server said: %s") % complaint
    else:
        detail = (_("The model's server answered %d.") % status + " " + complaint).strip()
    pause = _seconds_in(retry_after) if status in RETRY_STATUSES else None
    failure = ModelFailure(detail, "model_busy" if status in BUSY else "model_refused", pause)
    failure.is_down, failure.complaint = status in DOWN, complaint
    return failure


def _reason_in(body: Any, depth: int = 4) -> str:
    """Find the message of an error, which servers wrap in lists and objects, or send bare."""
    if isinstance(body, str):
        return "" if body.lstrip().startswith("<") else body  # A proxy's page says nothing useful.
    if isinstance(body, dict):
        body = [body.get(name) for name in ("error", "message", "detail", "msg")]
    inner = body if isinstance(body, list) and depth else []
    return max((_reason_in(each, depth - 1) for each in inner), key=len, default="")


def _seconds_in(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0


def silent() -> ModelFailure:
    return ModelFailure(_("The model answered with nothing."), "model_silent")


def exhausted() -> ModelFailure:
    detail = _("The model spent all its tokens on thinking. Turn its thinking down or off.")
    return ModelFailure(detail, "model_silent")


def garbled() -> ModelFailure:
    detail = _("The answer was no chat completion. Does the address end in /v1?")
    return ModelFailure(detail, "model_garbled")


def without_key(text: str, connection: Connection) -> str:
    """Hide the key, unless it is short: local servers take any ordinary word as a key."""
    return text.replace(connection.key, "…") if len(connection.key) >= 8 else text


def printable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
