"""Reads the messages of a request: which are the chat, who said them, and who is to answer.

The wording that is looked for is SillyTavern's default.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from core import limits
from core.errors import Invalid
from relations.transcripts import text_of
from worldream.play.chat.echoes import without_echoes
from worldream.play.chat.matching import CHARACTER, NARRATOR, USER
from worldream.play.chat.room import Chat, Line
from worlds.directory import Directory
from worlds.models import Node

Message = dict[str, Any]

ROLES = {"user": USER, "assistant": CHARACTER, "system": NARRATOR, "developer": NARRATOR}

_START = re.compile(r"^\[Start a new", re.MULTILINE)
_GROUP = re.compile(r"Group members: ([^\]\n]{1,2000})")
_NUDGE = re.compile(r"reply only as ([^\]\n]{1,200}?)\.?\]")
_DRAFT = re.compile(r"next reply from the point of view of ([^,.\]\n]{1,200})")
_CHORE = re.compile(r"\W{0,3}(?:Ignore previous instructions|Pause your roleplay)")
_NAMED = re.compile(r"([^:：\n]{1,100})(?:: |：|:\n)")


@dataclass(frozen=True)
class Window:
    messages: Sequence[Message]
    history: range
    places: list[int]  # of the message for each line of the chat
    chat: Chat
    is_draft: bool  # the user's own next line is wanted
    is_chore: bool  # the client asks something for itself, with no chat

    @property
    def is_one_question(self) -> bool:
        return [line.role for line in self.chat.lines] == [USER]


def read(messages: Sequence[Message], character: Node, directory: Directory) -> Window:
    texts = [text_of(message.get("content")) or "" for message in messages]
    spoken = [n for n, m in enumerate(messages) if ROLES.get(m["role"]) != NARRATOR]
    first, end = (spoken[0], spoken[-1] + 1) if spoken else (len(messages), len(messages))
    start = max((n + 1 for n in range(first) if _START.search(texts[n])), default=first)
    opening, closing = "\n".join(texts[:start]), "\n".join(texts[end if spoken else 0 :])
    listed = _GROUP.search(opening)
    names = [name.strip(" .") for name in listed[1].split(",")] if listed else []
    group = list(filter(None, map(directory.character_named, names)))
    if nudge := _NUDGE.search(closing):
        character = _next_speaker(nudge[1], directory)
    places, lines = [], []
    for n in range(start, end):
        if line := _line(messages[n], texts[n], directory):
            places.append(n)
            lines.append(line)
    chat, voice = Chat(lines, character, group), _DRAFT.search(closing)
    is_draft = bool(
        voice and not nudge and directory.character_named(voice[1]) not in [*group, character]
    )
    is_chore = start == first and bool(_CHORE.match(opening))
    return Window(messages, range(start, end), places, chat, is_draft, is_chore)


def _next_speaker(name: str, directory: Directory) -> Node:
    """To fall back on another character would hand over that one's secrets."""
    if (character := directory.character_named(name)) is None:
        detail = _("This world has no character called %s. Add one, or give one that alias.")
        raise Invalid(detail % name, code="unknown_speaker", field="messages")
    return character


def _line(message: Message, text: str, directory: Directory) -> Line | None:
    role, name = ROLES.get(message["role"]), message.get("name")
    if role is None or str(name).startswith("example_"):
        return None
    text, speaker = without_echoes(text).strip(), None
    if role != NARRATOR and (named := _NAMED.match(text)):
        speaker = directory.character_named(named[1])
        text = text[named.end() :].strip() if speaker else text
    if role != NARRATOR and speaker is None and isinstance(name, str):
        speaker = directory.character_named(name[: limits.NAME])
    return Line(role, text, speaker) if text else None
