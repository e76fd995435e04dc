"""Recalls what the next speaker of a client's chat has in mind."""

from typing import NamedTuple

from characters.context import Context, build_context
from chats.conversations import relationship_in
from chats.visibility import Visibility
from memories.knowledge import Viewpoint
from relations.companions import Companionship
from relations.prompt import prompt_block
from worlds.access import Visit


class Reminder(NamedTuple):
    context: Context
    blocks: list[
        str
    ]  # These are the context and, if they have one, the relationship with the user.


def reminder_for(
    visit: Visit,
    viewpoint: Viewpoint,
    heard: Visibility | None,
    cue: str,
    *,
    max_tokens: int,
    in_view_from: int = 0,
) -> Reminder:
    """Recall by the cue. The model sees the lines from `in_view_from` on, so those are left out."""
    context = build_context(
        viewpoint,
        cue,
        involved=heard.company if heard else (),
        max_tokens=max_tokens,
        directory=heard.room.directory if heard else visit.directory,
        in_view=heard.turns_from(in_view_from) if heard else frozenset(),
    )
    bond = Companionship(relationship := relationship_in(visit, viewpoint.character))
    has_met = not relationship._state.adding and bond.conversations
    standing = [prompt_block(bond)] if relationship.character is None or has_met else []
    return Reminder(context, [context.text, *standing])
