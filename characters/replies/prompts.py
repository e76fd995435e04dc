import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any
from uuid import UUID

from analysis.text.language import CODES, lexicon
from analysis.text.sentences import one_line
from analysis.text.tokens import within_tokens
from characters.context import Context, build_context
from core import limits
from core.llm import client, connection
from core.llm.roles import SYSTEM_ROLES, Message, joined
from core.models import User
from core.text.messages import text_of
from memories.knowledge import Viewpoint
from memories.models import Remembrance
from worlds.directory import Directory

REPLY_TOKENS = 600
CUE_LINES = 2
CUE_CHARACTERS = 2000

_MIND_TAG = re.compile(r"<(?=\s*/?\s*mind\b)", re.IGNORECASE)


@dataclass(frozen=True)
class GeneratedReply:
    text: str
    context: Context

    @property
    def memory_ids(self) -> list[UUID]:
        """Return the ids of the memories that the model was given."""
        sources = (item.source for item in self.context.included)
        return [source.atom_id for source in sources if isinstance(source, Remembrance)]


def reply_to(
    viewpoint: Viewpoint,
    prompt: str,
    *,
    directory: Directory,
    user: User | None,
    situation: str = "",
    reply_tokens: int = REPLY_TOKENS,
    **options: Any,
) -> GeneratedReply:
    """Generate a reply, which the character does not remember. Options go to `build_context`."""
    server = connection.required()
    cue = "\n".join(filter(None, [situation, prompt]))
    context = build_context(viewpoint, cue, directory=directory, **options)
    phrases = lexicon(__package__, viewpoint.simulation.world.language)
    scene = [*([phrases["situation"].format(situation)] if situation else []), prompt]
    message: Message = {"role": "user", "content": directory.spell_out("\n\n".join(scene))}
    most = server.context_tokens // 5
    asked = [opening_message(viewpoint, directory, context.text, description_tokens=most), message]
    text = client.complete(
        asked, purpose="reply", user=user, max_tokens=reply_tokens, connection=server
    )
    return GeneratedReply(text, context)


def opening_message(
    viewpoint: Viewpoint,
    directory: Directory,
    *blocks: str,
    role: str = "role",
    description_tokens: int = limits.CONTEXT_TOKENS,
) -> Message:
    """Return the opening system message. Its fixed text comes first, for prompt caching."""
    phrase = lexicon(__package__, viewpoint.simulation.world.language)["about"]
    description = one_line(directory.spell_out(viewpoint.character.description))
    about = phrase.format(
        name=viewpoint.character.title, description=within_tokens(description, description_tokens)
    )
    told = _framed(viewpoint, role, [about, *blocks] if description else blocks)
    return {"role": "system", "content": told}


def with_reminder(
    history: Sequence[Message], viewpoint: Viewpoint, blocks: Sequence[str]
) -> list[Message]:
    """Put the memories into the last user message, so that the prompt's opening stays cacheable."""
    told, messages = reminder(viewpoint, blocks), list(history)
    for place in reversed(range(len(messages))):
        if (message := messages[place])["role"] == "user":
            messages[place] = message | {"content": joined(told, message.get("content"))}
            return messages
    start = sum(1 for _each in takewhile(lambda m: m["role"] in SYSTEM_ROLES, messages))
    return [*messages[:start], {"role": "user", "content": told}, *messages[start:]]


def reminder(viewpoint: Viewpoint, blocks: Sequence[str]) -> str:
    return _framed(viewpoint, "reminder", blocks)


def has_reminder(message: Message) -> bool:
    text = text_of(message.get("content")) or ""
    wordings = (lexicon(__package__, code)["reminder"] for code in CODES)
    return any(wording.partition("{name}")[2] in text for wording in wordings)


def recall_query(history: Sequence[Message]) -> str:
    """Return the end of the chat, which is the query that memories are recalled by."""
    said = (text_of(message.get("content")) or "" for message in history[-CUE_LINES:])
    return "\n".join(said)[-CUE_CHARACTERS:]


def _framed(viewpoint: Viewpoint, phrase: str, blocks: Sequence[str]) -> str:
    """Wrap the blocks in a <mind> tag, escaped so that no text can close the tag."""
    name = _MIND_TAG.sub("‹", viewpoint.character.title)
    said = lexicon(__package__, viewpoint.simulation.world.language)[phrase].format(name=name)
    material = _MIND_TAG.sub("‹", "\n\n".join(blocks))
    return f"{said}\n\n<mind>\n{material}\n</mind>"
