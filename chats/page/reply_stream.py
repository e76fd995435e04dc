"""Streams one reply to the chat page, and stores it."""

import re
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from itertools import chain
from uuid import uuid4

from django.utils.translation import gettext as _

from chats.page.prompts import prompt_for, reply_tokens
from chats.page.reply_versions import Attempt, LastReply, finish
from core.errors import Conflict, NotFound
from core.llm import failures, relay
from core.llm.client import Call
from core.llm.connection import Connection

_NEW_WORD = re.compile(r"[A-Za-z0-9À-ž*(“„]")


class ReplyStream:
    """Generates a reply that replaces the last one, or continues it if `going_on` is set."""

    def __init__(self, reply: LastReply, server: Connection, *, going_on: bool = False) -> None:
        self.talk, self.reply, self.server = reply.talk, reply, server
        self.going_on = going_on and bool(reply.parts)
        self.attempt = Attempt(f"reply:{uuid4().hex}", reply.after, reply.number, self.going_on)
        if going_on and any(part.memory_erased for part in reply.parts):
            raise Conflict(_("This reply's memory has been erased, so it cannot be continued."))

    def texts(self, has_hung_up: Callable[[], bool]) -> Generator[str, None, None]:
        """Yield the reply as it grows. What comes after the page hangs up is not stored.

        A text does not begin with the one before it if that has turned out to be thinking.
        """
        earlier = self.reply.text if self.going_on else ""
        text, is_whole, call = earlier, False, self._call()
        try:
            with closing(relay.Stream(call)) as stream:
                for _chunk in chain(stream, [None]):  # Only the end shows that some text is reply.
                    if has_hung_up():
                        return
                    if (grown := _continued(earlier, call.answer.reply)) != text:
                        yield (text := grown)
            if not (is_whole := text.strip() != earlier):
                raise failures.exhausted() if call.answer.is_exhausted else failures.silent()
        finally:
            if (is_whole or self.going_on or not self.reply.parts) and text.strip() != earlier:
                with suppress(Conflict, NotFound):  # The user has stopped or changed the chat.
                    finish(self.talk, self.attempt, text.strip(), seen=self.reply.version)

    def _call(self) -> Call:
        before = None if self.going_on else self.reply.number or None
        asked = prompt_for(self.talk, self.server, before, going_on=self.going_on)
        fields = {"max_tokens": reply_tokens(self.server)}
        return Call(self.server, asked, fields, self.talk.visit.user, "chat")


def _continued(earlier: str, added: str) -> str:
    is_new_word = earlier and (added[:1].isspace() or _NEW_WORD.match(added))
    return earlier + " " * bool(is_new_word) + added.lstrip()
