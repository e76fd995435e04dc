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
CUE_LENGTH = 2000  # characters

_MARK = re.compile(r"<(?=\s*/?\s*mind\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    text: str
    context: Context

    @property
    def memories(self) -> Sequence[Remembrance]:
        """Those that the model was given."""
        return [
            item.source for item in self.context.included if isinstance(item.source, Remembrance)
        ]

    @property
    def memory_ids(self) -> list[UUID]:
        return [memory.atom_id for memory in self.memories]


def reply_to(
    viewpoint: Viewpoint,
    prompt: str,
    *,
    directory: Directory,
    user: User | None,
    situation: str = "",
    reply_tokens: int = REPLY_TOKENS,
    **options: Any,
) -> Reply:
    """Nothing is remembered of it. The options are those of `build_context`."""
    server = connection.required()
    cue = "\n".join(filter(None, [situation, prompt]))
    context = build_context(viewpoint, cue, directory=directory, **options)
    phrases = lexicon(__package__, viewpoint.simulation.world.language)
    scene = [*([phrases["situation"].format(situation)] if situation else []), prompt]
    asked = [
        briefing(viewpoint, context, directory),
        {"role": "user", "content": directory.spell_out("\n\n".join(scene))},
    ]
    text = client.complete(
        asked, purpose="reply", user=user, max_tokens=reply_tokens, connection=server
    )
    return Reply(text, context)


def briefing(viewpoint: Viewpoint, context: Context, directory: Directory) -> Message:
    """What never changes comes first, so that a server can reuse its work on it."""
    return _marked(viewpoint, "role", [*_about(viewpoint, directory), context.text])


def casting(
    viewpoint: Viewpoint, directory: Directory, *blocks: str, role: str = "role"
) -> Message:
    """A chat's opening, which is the same from turn to turn."""
    return _marked(viewpoint, role, [*_about(viewpoint, directory), *blocks])


def reminder(viewpoint: Viewpoint, blocks: Sequence[str]) -> Message:
    return _marked(viewpoint, "reminder", blocks)


def reminded(
    history: Sequence[Message], viewpoint: Viewpoint, blocks: Sequence[str]
) -> list[Message]:
    """The memories go in late, so that a server can reuse its work on all that comes before."""
    last = max((n for n, message in enumerate(history) if message["role"] == "user"), default=0)
    return [*history[:last], reminder(viewpoint, blocks), *history[last:]]


def cue_in(history: Sequence[Message]) -> str:
    """What memories are called up by."""
    said = (text_of(message.get("content")) or "" for message in history[-CUE_LINES:])
    return "\n".join(said)[-CUE_LENGTH:]


def _about(viewpoint: Viewpoint, directory: Directory) -> list[str]:
    phrase = lexicon(__package__, viewpoint.simulation.world.language)["about"]
    name, written = viewpoint.character.title, viewpoint.character.description
    description = one_line(directory.spell_out(written))
    return [phrase.format(name=name, description=description)] if description else []


def _marked(viewpoint: Viewpoint, phrase: str, blocks: Sequence[str]) -> Message:
    """No text can end the mark that sets it apart from instructions."""
    name = _MARK.sub("‹", viewpoint.character.title)
    said = lexicon(__package__, viewpoint.simulation.world.language)[phrase].format(name=name)
    material = _MARK.sub("‹", "\n\n".join(blocks))
    return {"role": "system", "content": f"{said}\n\n<mind>\n{material}\n</mind>"}
