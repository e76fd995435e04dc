"""Reads the messages of a request: which are the chat, who said them, and who is to answer.

The wording that is looked for is SillyTavern's default.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from chats.echoes import without_echoes
from chats.presence import Chat, Line, moves_anyone
from chats.sync.matches import CHARACTER, NARRATOR, USER
from core import limits
from core.errors import Invalid
from core.llm.client import Message
from core.text.messages import text_of
from worlds.directory import Directory
from worlds.models import Node

ROLES = {"user": USER, "assistant": CHARACTER, "system": NARRATOR, "developer": NARRATOR}

_START = re.compile(r"^\[Start a new", re.MULTILINE)
_GROUP = re.compile(r"Group members: ([^\]\n]{1,2000})")
_NUDGE = re.compile(r"reply only as ([^\]\n]{1,200}?)\.?\]")
_DRAFT = re.compile(r"next reply from the point of view of ([^,.\]\n]{1,200})")
_CHORE = re.compile(r"\W{0,3}(?:Ignore previous instructions|Pause your roleplay)")
_CONTINUE, _NARRATION = "Continue your last message", "System: "
_NAMED = re.compile(r"([^:：\n]{1,100})(?:: |：|:\n)")


@dataclass(frozen=True)
class Window:
    messages: Sequence[Message]
    history: range
    places: list[int]  # of the message for each line of the chat
    chat: Chat
    nudges: list[Message]  # which say who is to answer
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
    opening = "\n".join(texts[:start])
    names = listed[1].split(",") if (listed := _GROUP.search(opening)) else []
    group = list(filter(None, (directory.character_named(name.strip(" .")) for name in names)))
    # What follows the last spoken line is instruction, unless it is plainly narration.
    later = range(end, len(messages))
    end = max((n + 1 for n in later if group and _is_narration(texts[n], directory)), default=end)
    lines = {n: e for n in range(start, end) if (e := _line(messages[n], texts[n], directory))}
    told = "\n".join(texts[end if spoken else 0 :])
    voice = _DRAFT.search(told) if not _NUDGE.search(told) else None
    is_draft = bool(voice and directory.character_named(voice[1]) not in [*group, character])
    # The model id's character must not join a group by being named there.
    is_outsider = bool(group and told) and character not in group
    chat = Chat(list(lines.values()), group[0] if is_outsider else character, group)
    return Window(
        messages,
        range(start, end),
        list(lines),
        chat if is_draft else _with_next_speaker(chat, told, directory),
        [messages[n] for n in range(end, len(messages)) if _NUDGE.search(texts[n])],
        is_draft,
        is_chore=start == first and bool(_CHORE.match(opening)),
    )


def _is_narration(text: str, directory: Directory) -> bool:
    return text.startswith(_NARRATION) or moves_anyone(text[: limits.STATEMENT], None, directory)


def _with_next_speaker(chat: Chat, told: str, directory: Directory) -> Chat:
    """A group has one model id for all, so the instructions at the end say who is meant."""
    if nudge := _NUDGE.search(told):
        return replace(chat, addressed=_next_speaker(nudge[1], directory))
    last = chat.lines[-1].speaker if chat.lines and chat.lines[-1].role == CHARACTER else None
    if not chat.group or (not told and last in (None, chat.addressed)):
        return chat
    if last and _CONTINUE in told:
        return replace(chat, addressed=last)
    named = set(directory.names.things_in(told)).intersection(chat.group)
    return (
        replace(chat, addressed=named.pop()) if len(named) == 1 else replace(chat, is_for_all=True)
    )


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
    if role == NARRATOR:
        text = text.removeprefix(_NARRATION)
    elif named := _NAMED.match(text):
        speaker = directory.character_named(named[1])
        text = text[named.end() :].strip() if speaker else text
    if role != NARRATOR and speaker is None and isinstance(name, str):
        speaker = directory.character_named(name[: limits.NAME])
    return Line(role, text, speaker) if text else None
