"""Keeps waitress answering while the disk is full or the database is away."""

from contextlib import suppress
from typing import Any

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ThreadedTaskDispatcher

from core import outages
from core.middleware import LostBody

HEALTH_THREADS = 2


class Spool(OverflowableBuffer):
    """Discards the rest of a request that the disk has no room for, so that it can be answered.

    Waitress would hang up on the client instead.
    """

    is_lost = False

    def append(self, s: bytes) -> None:
        try:
            if not self.is_lost:
                super().append(s)
        except OSError as error:
            if not outages.is_disk_full(error):
                raise
            self.is_lost = True
            self.close()

    def getfile(self) -> Any:
        return LostBody() if self.is_lost else super().getfile()

    def close(self) -> None:
        with suppress(OSError):  # Closing tries once more to write what is buffered.
            super().close()


class Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = Spool(self.adj.inbuf_overflow)


class Channel(HTTPChannel):
    parser_class = Parser


class Dispatcher(ThreadedTaskDispatcher):
    """Gives `/healthz` threads of its own, because all others may be waiting for the database."""

    def __init__(self, threads: int) -> None:
        super().__init__()
        self.set_thread_count(threads)
        self.for_health = ThreadedTaskDispatcher()
        self.for_health.set_thread_count(HEALTH_THREADS)

    def add_task(self, task: Any) -> None:
        if any(getattr(request, "path", "") == "/healthz" for request in task.requests[:1]):
            self.for_health.add_task(task)
        else:
            super().add_task(task)

    def shutdown(self, cancel_pending: bool = True, timeout: int = 5) -> bool:
        self.for_health.shutdown(cancel_pending, timeout)
        return super().shutdown(cancel_pending, timeout)
