"""Tests a connection with each kind of request that the product sends."""

from contextlib import closing
from dataclasses import dataclass, field

from django.conf import settings
from django.utils.translation import gettext as _

from core.errors import Refusal
from core.llm import quirks, relay, structured
from core.llm.client import Call
from core.llm.connection import Connection
from core.llm.roles import Message
from core.models import User

FIELDS = {"max_tokens": 400}
CHAT: list[Message] = [
    {"role": "system", "content": "You are a ferryman in a story. Answer in one short sentence."},
    {"role": "user", "content": "Good morning!"},
    {"role": "assistant", "content": "Morning."},
    {"role": "user", "content": "<mind>\nMy boat is called Heron.\n</mind>\n\nSay hello."},
]


class Colour(structured.Shape):
    colour: str


@dataclass
class Trial:
    reply: str = ""
    failures: list[str] = field(default_factory=list)


def run(server: Connection, user: User) -> Trial:
    """Ask for a reply. If that works, also ask for a streamed one, and for a reading."""
    quirks.forget(server)
    try:
        trial = Trial(Call(server, CHAT, FIELDS, user, "test").parsed(str))
    except Refusal as failure:
        return Trial(failures=[failure.detail])
    try:
        with closing(relay.Stream(Call(server, CHAT, FIELDS, user, "test"))) as stream:
            list(stream)
    except Refusal as failure:
        trial.failures.append(_("It cannot stream, which the chat page needs. %s") % failure.detail)
    try:
        if not settings.LLM_REPLIES_ONLY:
            task, text = "Name the colour in the text.", {"text": "The boat is green."}
            structured.ask(Colour, task, text, purpose="test", user=user, connection=server)
    except Refusal as failure:
        trial.failures.append(_("It cannot read along with stories. %s") % failure.detail)
    return trial
