"""Passes a client's request on to the model, and the answer back, whole or as it comes."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from core import limits
from core.errors import Throttled
from core.llm import client
from core.llm.client import Message, ModelFailure
from core.llm.connection import Connection
from core.models import ModelCall, User

_lines = threading.BoundedSemaphore(limits.CALLS_AT_ONCE)


class RelayCall:
    def __init__(
        self,
        connection: Connection,
        user: User,
        messages: Sequence[Message],
        fields: Mapping[str, Any],
        *,
        shown_as: str,
        purpose: str = "gateway",
    ) -> None:
        self.connection, self.messages, self.fields = connection, messages, fields
        self.shown_as = shown_as
        self.record = ModelCall(user=user, purpose=purpose, model=connection.label)
        self.usage: Any = None
        self.said: list[str] = []

    def whole(self) -> dict[str, Any]:
        with self._take_slot():
            answer = client.whole_answer(self.connection, self.messages, self.fields)
            return self.forward(answer, "message")

    def streamed(self) -> "Stream":
        """Open the stream. A refusal is raised here, while the client can still get a status."""
        with self._take_slot() as cleanup:
            fields = {**self.fields, "stream": True}
            opened = client.open_answer(self.connection, self.messages, fields)
            return Stream(self, cleanup.enter_context(opened), cleanup.pop_all())

    def forward(self, answer: dict[str, Any], part: str) -> dict[str, Any]:
        if error := answer.get("error"):
            said = error.get("message") if isinstance(error, dict) else error
            detail = _("The model's server said: %s") % one_line(str(said))[: client.QUOTED]
            raise ModelFailure(client.printable(detail), "model_refused")
        choices = answer.get("choices", [] if "usage" in answer else None)
        if not isinstance(choices, list):
            raise client.garbled()
        self.usage = answer.get("usage") or self.usage
        with suppress(LookupError, TypeError):
            self.said += [str(choice[part]["content"] or "") for choice in choices]
        return answer | {"model": self.shown_as}

    def _take_slot(self) -> ExitStack:
        """Take one of the limited slots, because each call holds a thread and pages need some."""
        if not _lines.acquire(blocking=False):
            raise Throttled(_("Too many replies are being written at once. Try again soon."), 5)
        cleanup = ExitStack()
        cleanup.callback(_lines.release)
        cleanup.push(self._save_record)
        return cleanup

    def _save_record(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, ModelFailure):
            self.record.failure = error.code
        else:
            client.count_usage(self.record, self.usage, self.messages, "".join(self.said))
        self.record.save()


class Stream:
    def __init__(self, call: RelayCall, response: Any, cleanup: ExitStack) -> None:
        self.call, self.response, self.close = call, response, cleanup.close

    def __iter__(self) -> Iterator[dict[str, Any]]:
        try:
            with client.translate_errors(self.call.connection):
                yield from self._chunks()
        except ModelFailure as failure:
            self.call.record.failure = failure.code
            raise

    def _chunks(self) -> Iterator[dict[str, Any]]:
        is_finished = False
        for payload in self._payloads():
            if payload == "[DONE]":
                return
            chunk = self.call.forward(client.parse(payload, self.call.connection), "delta")
            choices = chunk.get("choices", ())
            is_finished |= any(isinstance(c, dict) and c.get("finish_reason") for c in choices)
            yield chunk
        if not is_finished:
            raise ModelFailure(_("The model's answer broke off."), "model_unreachable")

    def _payloads(self) -> Iterator[str]:
        """Yield each event's data. The library would also split lines inside JSON strings."""
        rest = ""
        for text in self.response.iter_text():
            *lines, rest = (rest + text).split("\n")
            events = (line.removeprefix("data:") for line in lines if line.startswith("data:"))
            yield from filter(None, map(str.strip, events))
