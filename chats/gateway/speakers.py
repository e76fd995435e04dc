"""Finds who is to answer. All members of a group share one model id, so that does not say."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext as _

from chats.gateway.layout import CONTINUE, NUDGE
from chats.presence import Chat
from chats.sync.matches import CHARACTER
from core.errors import Invalid
from worlds.directory import Directory
from worlds.models import Node

GROUP = re.compile(r"Group members: ([^\]\n]{1,2000})")
READ = 20_000  # Names are looked for in so many characters of the instructions.


def listed_group(texts: Sequence[str], directory: Directory) -> list[Node]:
    listed = next(filter(None, map(GROUP.search, texts)), None)
    names = listed[1].split(",") if listed else []
    return list(filter(None, (directory.character_named(name.strip(" .")) for name in names)))


def with_next_speaker(
    chat: Chat, opening: str, closing: str, prefilled: Node | None, directory: Directory
) -> Chat:
    """Address the chat to whom its instructions name. If they are unclear, it is for all."""
    if nudge := NUDGE.search(closing):
        # Falling back on another character would give away that character's secrets.
        if (character := directory.character_named(nudge[1])) is None:
            detail = _("This world has no character called %s. Add one, or give one that alias.")
            raise Invalid(detail % nudge[1], code="unknown_speaker", field="messages")
        return replace(chat, addressed=character)
    if prefilled:
        return replace(chat, addressed=prefilled)
    if not chat.is_group:
        return chat
    last = chat.lines[-1].speaker if chat.lines and chat.lines[-1].role == CHARACTER else None
    if last and CONTINUE in closing:
        return replace(chat, addressed=last)
    # The opening has the card of whoever is to answer, and so names them most.
    carded = _named_most(GROUP.sub("", opening), chat.members, directory)
    named = _named_most(closing, chat.members, directory, is_counted=False)
    if len(named) == 1 and (named <= carded or not carded):
        return replace(chat, addressed=named.pop())
    is_bare = not chat.group or (not closing and last in (None, chat.addressed))
    if is_bare and (chat.addressed in carded or not (carded or named)):
        return chat
    return replace(chat, is_for_all=True)


def _named_most(
    text: str, members: Sequence[Node], directory: Directory, *, is_counted: bool = True
) -> set[Node]:
    """Return the members whom a text names most often or, unless `is_counted`, at all."""
    mentioned = (each.thing for each in directory.names.mentions(text[:READ]))
    counts = Counter(node for node in mentioned if node in members)
    least = max(counts.values(), default=0) if is_counted else 1
    return {node for node, count in counts.items() if count >= least}
