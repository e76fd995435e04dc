"""Streams one reply to the chat page, and stores it."""

import re
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Any
from uuid import uuid4

from django.utils.translation import gettext as _

from chats.page.reply_versions import Attempt, LastReply, finish
from core.errors import Conflict, NotFound
from core.llm import client, relay
from core.llm.connection import Connection

REPLY_TOKENS = 1000
_NEW_WORD = re.compile(r"[A-Za-z0-9À-ž*(“„]")


class ReplyStream:
    """Generates a reply that replaces the last one, or continues it if `going_on` is set."""

    def __init__(self, reply: LastReply, server: Connection, *, going_on: bool = False) -> None:
        self.talk, self.reply, self.server = reply.talk, reply, server
        self.going_on = going_on and bool(reply.parts)
        self.attempt = Attempt(f"reply:{uuid4().hex}", reply.after, reply.number, self.going_on)
        if going_on and any(part.memory_erased for part in reply.parts):
            raise Conflict(_("This reply's memory has been erased, so it cannot be continued."))

    def pieces(self, has_hung_up: Callable[[], bool]) -> Generator[str, None, None]:
        """Yield the reply in pieces. Those that come after the page hangs up are not stored."""
        earlier = self.reply.text if self.going_on else ""
        said, is_whole = "", False
        try:
            with closing(self._call().streamed()) as stream:
                for piece in filter(None, map(_text_in, stream)):
                    if has_hung_up():
                        return
                    piece = " " * bool(earlier and not said and _NEW_WORD.match(piece)) + piece
                    said += piece
                    yield piece
            if not (is_whole := bool(client.without_thinking(said))):
                raise client.silent()
        finally:
            is_wanted = is_whole or self.going_on or not self.reply.parts
            if is_wanted and (added := client.without_thinking(said)):
                with suppress(Conflict, NotFound):  # The user has stopped or changed the chat.
                    text = earlier + " " * said[0].isspace() + added
                    finish(self.talk, self.attempt, text, seen=self.reply.version)

    def _call(self) -> relay.RelayCall:
        before = None if self.going_on else self.reply.number or None
        asked, user = self.talk.prompt(before, going_on=self.going_on), self.talk.visit.user
        fields = {"max_tokens": REPLY_TOKENS}
        return relay.RelayCall(self.server, user, asked, fields, shown_as="", purpose="chat")


def _text_in(chunk: dict[str, Any]) -> str:
    with suppress(LookupError, TypeError):
        return client.printable(str(chunk["choices"][0]["delta"]["content"] or ""))
    return ""
