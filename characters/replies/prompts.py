import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from analysis.text.language import lexicon
from analysis.text.sentences import one_line
from characters.context import Context, build_context
from core.llm import client, connection
from core.llm.client import Message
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
    asked = [opening_message(viewpoint, directory, context.text), message]
    text = client.complete(
        asked, purpose="reply", user=user, max_tokens=reply_tokens, connection=server
    )
    return GeneratedReply(text, context)


def opening_message(
    viewpoint: Viewpoint, directory: Directory, *blocks: str, role: str = "role"
) -> Message:
    """Return the opening system message. Its fixed text comes first, for prompt caching."""
    phrase = lexicon(__package__, viewpoint.simulation.world.language)["about"]
    description = one_line(directory.spell_out(viewpoint.character.description))
    about = phrase.format(name=viewpoint.character.title, description=description)
    return _system_message(viewpoint, role, [about, *blocks] if description else blocks)


def with_reminder(
    history: Sequence[Message], viewpoint: Viewpoint, blocks: Sequence[str]
) -> list[Message]:
    """Insert the memories before the last user message, so that earlier ones stay cacheable."""
    last = max((n for n, message in enumerate(history) if message["role"] == "user"), default=0)
    return [*history[:last], _system_message(viewpoint, "reminder", blocks), *history[last:]]


def recall_query(history: Sequence[Message]) -> str:
    """Return the end of the chat, which is the query that memories are recalled by."""
    said = (text_of(message.get("content")) or "" for message in history[-CUE_LINES:])
    return "\n".join(said)[-CUE_CHARACTERS:]


def _system_message(viewpoint: Viewpoint, phrase: str, blocks: Sequence[str]) -> Message:
    """Wrap the blocks in a <mind> tag, escaped so that no text can close the tag."""
    name = _MIND_TAG.sub("‹", viewpoint.character.title)
    said = lexicon(__package__, viewpoint.simulation.world.language)[phrase].format(name=name)
    material = _MIND_TAG.sub("‹", "\n\n".join(blocks))
    return {"role": "system", "content": f"{said}\n\n<mind>\n{material}\n</mind>"}
