"""One reply on the chat page, piece by piece. However it ends, what has come is kept."""

from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any

from core.errors import Conflict, NotFound
from core.llm import client, relay
from core.llm.connection import Connection
from worldream.play.chat.talking import Talk, set_reply

REPLY_TOKENS = 1000


class Answer:
    """A new reply takes the place of the last one, unless it is `going_on` with that."""

    def __init__(self, talk: Talk, server: Connection, *, going_on: bool = False) -> None:
        self.talk, self.server = talk, server
        self.after, parts = talk.last_reply()
        self.earlier = " ".join(part.body for part in parts)
        self.going_on = going_on and bool(parts)

    def pieces(self) -> Generator[str, None, None]:
        said = ""
        if self.earlier and not self.going_on:  # or the new one would be written in its light
            set_reply(self.talk, after=self.after, text="")
        try:
            with closing(self._call().streamed()) as stream:
                for piece in filter(None, map(_text_in, stream)):
                    is_new_word = (
                        self.going_on and not said and piece[0].isascii() and piece[0].isalnum()
                    )
                    said += (piece := " " * is_new_word + piece)
                    yield piece
            if not client.without_thinking(said):
                raise client.silent()
        finally:
            self._keep(said if client.without_thinking(said) else "")

    def _call(self) -> relay.Call:
        asked, user = self.talk.prompt(going_on=self.going_on), self.talk.visit.user
        fields = {"max_tokens": REPLY_TOKENS}
        return relay.Call(self.server, user, asked, fields, shown_as="", purpose="chat")

    def _keep(self, said: str) -> None:
        with suppress(Conflict, NotFound):  # the user has said which part of it stands
            if not self.going_on:
                text = said or self.earlier
                set_reply(self.talk, after=self.after, text=text, unless_answered=True)
            elif said and self.earlier == " ".join(e.body for e in self.talk.last_reply()[1]):
                added = " " * said[0].isspace() + client.without_thinking(said)
                set_reply(self.talk, after=self.after, text=self.earlier + added)


def _text_in(chunk: dict[str, Any]) -> str:
    with suppress(LookupError, TypeError):
        return client.printable(str(chunk["choices"][0]["delta"]["content"] or ""))
    return ""
