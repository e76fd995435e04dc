"""One reply on the chat page, piece by piece."""

import re
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any

from django.utils.translation import gettext as _

from core.errors import Conflict, NotFound
from core.llm import client, relay
from core.llm.connection import Connection
from worldream.play.chat.talking import Talk, set_reply

REPLY_TOKENS = 1000
_NEW_WORD = re.compile(r"[A-Za-z0-9À-ž*(“„]")


class Answer:
    """A whole new reply takes the place of the last one, unless it is `going_on` with that."""

    def __init__(self, talk: Talk, server: Connection, *, going_on: bool = False) -> None:
        self.talk, self.server = talk, server
        self.after, self.parts = talk.last_reply()
        self.going_on = going_on and bool(self.parts)
        if going_on and any(part.memory_erased for part in self.parts):
            raise Conflict(_("This reply's memory has been erased, so it cannot be continued."))

    def pieces(self) -> Generator[str, None, None]:
        earlier = " ".join(part.body for part in self.parts) if self.going_on else ""
        said, is_whole = "", False
        try:
            with closing(self._call().streamed()) as stream:
                for piece in filter(None, map(_text_in, stream)):
                    piece = " " * bool(earlier and not said and _NEW_WORD.match(piece)) + piece
                    said += piece
                    yield piece
            if not (is_whole := bool(client.without_thinking(said))):
                raise client.silent()
        finally:
            is_wanted = is_whole or self.going_on or not self.parts
            if is_wanted and (added := client.without_thinking(said)):
                with suppress(Conflict, NotFound):  # the user has said which part of it stands
                    text = earlier + " " * said[0].isspace() + added
                    set_reply(self.talk, after=self.after, text=text, instead_of=self.parts)

    def _call(self) -> relay.Call:
        before = self.parts[0].sequence if self.parts and not self.going_on else None
        asked, user = self.talk.prompt(before, going_on=self.going_on), self.talk.visit.user
        fields = {"max_tokens": REPLY_TOKENS}
        return relay.Call(self.server, user, asked, fields, shown_as="", purpose="chat")


def _text_in(chunk: dict[str, Any]) -> str:
    with suppress(LookupError, TypeError):
        return client.printable(str(chunk["choices"][0]["delta"]["content"] or ""))
    return ""
