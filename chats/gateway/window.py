"""Reads the messages of a request: which are the chat, who said them, and who is to answer.

The patterns match SillyTavern's default prompts.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from chats.echoes import without_echoes
from chats.presence import Chat, ChatLine, moves_anyone
from chats.sync.matches import CHARACTER, NARRATOR, USER
from core import limits
from core.errors import Invalid
from core.llm.client import Message
from core.text.messages import text_of
from worlds.directory import Directory
from worlds.models import Node

CHAT_ROLES = {"user": USER, "assistant": CHARACTER, "system": NARRATOR, "developer": NARRATOR}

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
    places: list[int]  # Each line of the chat comes from the message at this index.
    chat: Chat
    nudges: list[Message]  # These messages say who is to answer.
    is_draft: bool  # The client wants the user's own next line.
    is_chore: bool  # The client asks something for itself, outside any chat.


def read_window(messages: Sequence[Message], character: Node, directory: Directory) -> Window:
    texts = [text_of(message.get("content")) or "" for message in messages]
    spoken = [n for n, m in enumerate(messages) if CHAT_ROLES.get(m["role"]) != NARRATOR]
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
    chat = chat if is_draft else _with_next_speaker(chat, told, directory)
    nudges = [messages[n] for n in range(end, len(messages)) if _NUDGE.search(texts[n])]
    is_chore = start == first and bool(_CHORE.match(opening))
    return Window(messages, range(start, end), list(lines), chat, nudges, is_draft, is_chore)


def _is_narration(text: str, directory: Directory) -> bool:
    """Tell "Erik comes in" from an instruction to the model, which opens with no name."""
    told = text[: limits.STATEMENT].lstrip("*")
    is_about_someone = any(mention.start == 0 for mention in directory.names.mentions(told))
    return text.startswith(_NARRATION) or (is_about_someone and moves_anyone(told, None, directory))


def _with_next_speaker(chat: Chat, told: str, directory: Directory) -> Chat:
    """Find who is to answer from the closing instructions, as a group shares one model id."""
    if nudge := _NUDGE.search(told):
        # Falling back on another character would give away that character's secrets.
        if (character := directory.character_named(nudge[1])) is None:
            detail = _("This world has no character called %s. Add one, or give one that alias.")
            raise Invalid(detail % nudge[1], code="unknown_speaker", field="messages")
        return replace(chat, addressed=character)
    last = chat.lines[-1].speaker if chat.lines and chat.lines[-1].role == CHARACTER else None
    if not chat.group or (not told and last in (None, chat.addressed)):
        return chat
    if last and _CONTINUE in told:
        return replace(chat, addressed=last)
    named = set(directory.names.things_in(told)).intersection(chat.group)
    if len(named) == 1:
        return replace(chat, addressed=named.pop())
    return replace(chat, is_for_all=True)


def _line(message: Message, text: str, directory: Directory) -> ChatLine | None:
    role, name = CHAT_ROLES.get(message["role"]), message.get("name")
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
    return ChatLine(role, text, speaker) if text else None
