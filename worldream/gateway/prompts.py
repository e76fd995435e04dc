"""What the model is sent for a client's messages: only what the character heard, and their mind."""

from collections.abc import Iterator

from memories.knowledge import Viewpoint
from relations.companions import Companionship, relationship_with
from relations.prompt import prompt_block
from worldream.gateway.windows import ROLES, Message, Window
from worldream.play.chat.keeping import Heard, keep, quotes_a_chat
from worldream.play.chat.matching import NARRATOR
from worldream.play.context import build_context
from worldream.play.speaking import replies
from worlds.access import Visit

CUE_LINES = 2
CUE_LENGTH = 2000  # characters


def compose(
    visit: Visit, window: Window, *, memory_tokens: int, is_assistant: bool
) -> list[Message]:
    """The memories go in late, so that a server can reuse its work on all that comes before."""
    chat, character = window.chat, window.chat.addressed
    if window.is_one_question and (window.is_chore or quotes_a_chat(visit, chat.lines[0].text)):
        return list(window.messages)
    heard = keep(visit, chat) if chat.lines else Heard([], frozenset(), [])
    if window.is_draft:  # the user has read the whole chat, and nobody's mind
        return list(window.messages)
    viewpoint = Viewpoint(character, visit.simulation)
    cue = "\n".join([text for text in heard.texts if text][-CUE_LINES:])[-CUE_LENGTH:]
    context = build_context(
        viewpoint, cue, involved=heard.company, max_tokens=memory_tokens, in_view=heard.turns
    )
    bond = relationship_with(visit.user, *(() if is_assistant else (visit, character)))
    now = Companionship(bond)
    standing = [prompt_block(now)] if is_assistant or now.conversations else []
    history = list(_history(window, heard))
    last = max((n for n, message in enumerate(history) if message["role"] == "user"), default=0)
    history.insert(last, replies.reminder(viewpoint, [context.text, *standing]))
    opening = list(window.messages[: window.history.start])
    if not (opening or is_assistant):
        opening = [replies.casting(viewpoint, visit.directory)]
    return [*opening, *history, *window.messages[window.history.stop :]]


def _history(window: Window, heard: Heard) -> Iterator[Message]:
    lines = dict(zip(window.places, zip(window.chat.lines, heard.texts, strict=True), strict=True))
    is_there = True
    for position in window.history:
        message = window.messages[position]
        if position not in lines:  # a picture or a tool call goes with the line before it
            if is_there or ROLES.get(message["role"]) == NARRATOR:
                yield message
            continue
        line, text = lines[position]
        if is_there := text == line.text:
            yield message
        elif text:
            said = f"{line.speaker.title}: {text}" if line.speaker else text
            yield {"role": message["role"], "content": said}
