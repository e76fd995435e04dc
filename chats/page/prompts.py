"""Builds the chat page's prompt, which must fit into the model's context along with the reply."""

from typing import NamedTuple

from django.db.models import Q

from analysis.text.language import lexicon
from analysis.text.tokens import count_tokens, within_tokens
from characters.context import DEFAULT_TOKENS, Context, build_context
from characters.replies import prompts
from chats import conversations
from chats.page.local_chat import LocalChat
from core import limits
from core.llm.connection import Connection
from core.llm.roles import OPENER, Message, in_turns
from memories.knowledge import Viewpoint
from relations.companions import Companionship
from relations.prompt import prompt_block
from worlds.models import Turn
from worlds.moments import LATEST, Moment

MOST_LINES = 200
MOST_HISTORY_TOKENS, MOST_REPLY_TOKENS = 8_000, 1_000
TEMPLATE_TOKENS = 8  # A chat template adds up to so many to each message.
FRAME_TOKENS = 120  # These are kept for the words around the memories, and for a nudge.


class InMind(NamedTuple):
    opening: Message
    history: list[Message]
    context: Context


def reply_tokens(server: Connection | None) -> int:
    return min(MOST_REPLY_TOKENS, _size(server) // 5)


def prompt_for(
    talk: LocalChat, server: Connection, before: int | None = None, *, going_on: bool = False
) -> list[Message]:
    """Build the model's messages. The first one stays the same from turn to turn."""
    opening, history, context = in_mind(talk, server, before)
    if going_on or (history and history[-1]["role"] == "assistant"):
        phrases = lexicon(prompts.__package__, talk.visit.world.language)
        history.append({"role": "user", "content": phrases["go_on"] if going_on else OPENER})
    viewpoint = Viewpoint(talk.character, talk.visit.simulation)
    return in_turns([opening, *prompts.with_reminder(history, viewpoint, [context.text])])


def in_mind(talk: LocalChat, server: Connection | None, before: int | None = None) -> InMind:
    """Return the opening, the latest lines that the character heard, and what they call up."""
    moment = LATEST if before is None else Moment(turn=before - 1)
    viewpoint, visit = Viewpoint(talk.character, talk.visit.simulation, moment), talk.visit
    bond = Companionship(conversations.relationship_in(visit, talk.character))
    room = _size(server) - reply_tokens(server) - FRAME_TOKENS
    opening = prompts.opening_message(
        viewpoint,
        visit.directory,
        within_tokens(prompt_block(bond), room // 3),
        role="role" if bond.relationship.character else "assistant",
        description_tokens=room // 5,
    )
    room -= _cost(opening)
    for_history = min(MOST_HISTORY_TOKENS, room - min(DEFAULT_TOKENS, room // 2))
    lines, history = list[Turn](), list[Message]()
    for turn in _heard(talk, moment):
        message = _message(talk, turn)
        if lines and _cost(message) > for_history:  # The latest line is always sent whole.
            break
        room, for_history = room - _cost(message), for_history - _cost(message)
        lines.insert(0, turn)
        history.insert(0, message)
    company = set(lines[-1].witnesses.all()) - {talk.character} if lines else ()
    context = build_context(
        viewpoint,
        prompts.recall_query(history),
        involved=sorted(company, key=lambda node: node.slug),
        max_tokens=max(1, min(DEFAULT_TOKENS, room)),
        in_view=frozenset(line.pk for line in lines),
    )
    return InMind(opening, history, context)


def _heard(talk: LocalChat, moment: Moment) -> list[Turn]:
    """Return the lines that the model may see, the latest first."""
    witnessed = Q(pk__in=talk.character.witnessed_turns.filter(scene=talk.scene).values("pk"))
    # The user's talk out of character is meant for the model. It is not remembered.
    is_note, is_own = Q(type=Turn.Type.NOTE), Q(speaker=talk.persona_id, is_private=True)
    shown = (witnessed & ~is_note) | (is_own & is_note)
    return list(talk.turns.filter(moment.passed, shown, memory_erased=False).reverse()[:MOST_LINES])


def _message(talk: LocalChat, turn: Turn) -> Message:
    text = talk.visit.directory.spell_out(turn.body)
    if turn.speaker == talk.character:
        return {"role": "assistant", "content": text}
    is_other = turn.speaker and turn.speaker_id != talk.persona_id
    return {"role": "user", "content": f"{turn.speaker}: {text}" if is_other else text}


def _cost(message: Message) -> int:
    return count_tokens(message["content"]) + TEMPLATE_TOKENS


def _size(server: Connection | None) -> int:
    return server.context_tokens if server else limits.MODEL_CONTEXT
