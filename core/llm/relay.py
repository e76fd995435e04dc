"""Passes a client's request on to the model, and the answer back, whole or as it comes."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from django.utils.translation import gettext as _

from core import limits
from core.errors import Throttled
from core.llm.client import Call
from core.llm.failures import ModelFailure, translate_errors

_lines = threading.BoundedSemaphore(limits.CALLS_AT_ONCE)


def whole(call: Call) -> dict[str, Any]:
    with _take_slot(call):
        return call.whole()


class Stream:
    """Yields an answer's chunks. Opening raises a refusal, while a client can get a status."""

    def __init__(self, call: Call) -> None:
        self.call, self.is_counted = call, False
        self.cleanup = _take_slot(call)
        with self.cleanup:
            self._open()
            self.cleanup = self.cleanup.pop_all()

    def close(self) -> None:
        if not (self.is_counted or self.call.record.failure):
            self.call.count_usage()
        self.is_counted = True
        self.cleanup.close()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        try:
            with translate_errors(self.call.connection):
                yield from self._chunks()
                while self.call.needs_room():
                    self._open()
                    yield from self._chunks()
            self.is_counted = True
        except ModelFailure as failure:
            self.call.note_failure(failure)
            raise

    def _open(self) -> None:
        self.response = self.call.send({**self.call.fields, "stream": True}, lambda opened: opened)
        self.cleanup.callback(self.response.close)

    def _chunks(self) -> Iterator[dict[str, Any]]:
        answer = self.call.answer
        for payload in self._payloads():
            if payload == "[DONE]":
                answer.finish_reason = answer.finish_reason or "stop"
                return
            chunk = self.call.take(payload)
            if not self.call.lacks_room:  # A client would stop reading at this answer's end.
                yield chunk
        if answer.finish_reason is None:
            raise ModelFailure(_("The model's answer broke off."), "model_unreachable")

    def _payloads(self) -> Iterator[str]:
        """Yield each event's data. The library would also split lines inside JSON strings."""
        rest = ""
        for text in self.response.iter_text():
            *lines, rest = (rest + text).split("\n")
            events = (line.removeprefix("data:") for line in lines if line.startswith("data:"))
            yield from filter(None, map(str.strip, events))


def _take_slot(call: Call) -> ExitStack:
    """Take one of the limited slots, because each call holds a thread and pages need some."""

    def save_record(_kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, ModelFailure):
            call.note_failure(error)
        call.record.save()

    if not _lines.acquire(blocking=False):
        raise Throttled(_("Too many replies are being written at once. Try again soon."), 5)
    cleanup = ExitStack()
    cleanup.callback(_lines.release)
    cleanup.push(save_record)
    return cleanup
