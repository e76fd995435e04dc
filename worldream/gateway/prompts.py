"""What the model is sent for a client's messages: only what the character heard, and their mind."""

from collections.abc import Iterator

from core.llm.client import Message
from memories.knowledge import Viewpoint
from relations.companions import Companionship, relationship_with
from relations.prompt import prompt_block
from relations.transcripts import text_of
from worldream.gateway.windows import Window
from worldream.play.chat.hearing import Heard
from worldream.play.chat.keeping import keep, quotes_a_chat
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
    heard = keep(visit, chat) if chat.lines else None
    if window.is_draft:  # the user has read the whole chat, and nobody's mind
        return list(window.messages)
    opening = list(window.messages[: window.history.start])
    history = (
        list(_history(window, heard)) if heard else [window.messages[n] for n in window.history]
    )
    closing = list(window.messages[window.history.stop :])
    if chat.is_for_all:
        return [*opening, *history, *closing]
    if heard and chat.is_group and not heard.is_there:  # it may be narration that they miss
        closing = window.nudges
    viewpoint = Viewpoint(character, visit.simulation)
    said = (text_of(message.get("content")) or "" for message in history[-CUE_LINES:])
    context = build_context(
        viewpoint,
        "\n".join(said)[-CUE_LENGTH:],
        involved=heard.company if heard else (),
        max_tokens=memory_tokens,
        in_view=heard.turns if heard else frozenset(),
    )
    bond = Companionship(
        relationship_with(visit.user, *(() if is_assistant else (visit, character)))
    )
    standing = [prompt_block(bond)] if is_assistant or bond.conversations else []
    last = max((n for n, message in enumerate(history) if message["role"] == "user"), default=0)
    history.insert(last, replies.reminder(viewpoint, [context.text, *standing]))
    if not (opening or is_assistant):
        opening = [replies.casting(viewpoint, visit.directory)]
    return [*opening, *history, *closing]


def _history(window: Window, heard: Heard) -> Iterator[Message]:
    positions, last = {place: n for n, place in enumerate(window.places)}, -1
    for place in window.history:
        message = window.messages[place]
        if place not in positions:  # such as a picture or a tool call
            if heard.was_there_after(last):
                yield message
            continue
        last = positions[place]
        line, text = window.chat.lines[last], heard.text_of(last)
        if text == line.text:
            yield message
        elif text:
            said = f"{line.speaker.title}: {text}" if line.speaker else text
            yield {"role": message["role"], "content": said}
