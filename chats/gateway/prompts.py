"""Builds the model's prompt from what the character heard and what they have in mind."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from django.utils.translation import gettext as _

from characters.context import build_context
from characters.replies import prompts
from chats import conversations
from chats.gateway.window import Window
from chats.sync.history import dry_run, finish_dry_run, quotes_a_chat, sync_history
from chats.sync.matches import USER
from chats.visibility import Visibility
from core.errors import Invalid
from core.llm.client import Message
from memories.knowledge import Viewpoint
from relations.companions import Companionship, relationship_with
from relations.prompt import prompt_block
from worlds.access import Visit


class ChatPrompt(NamedTuple):
    messages: list[Message]
    store: Callable[[], object] = lambda: None  # It stores the lines that are not yet saved.


def compose(
    visit: Visit, window: Window, *, memory_tokens: int, is_assistant: bool, is_urgent: bool = False
) -> ChatPrompt:
    """Build the prompt. If it `is_urgent`, new lines may be stored after the reply has begun."""
    chat = window.chat
    is_one_question = [line.role for line in chat.lines] == [USER]
    if is_one_question and (window.is_chore or quotes_a_chat(visit, chat.lines[0].text)):
        return ChatPrompt(list(window.messages))
    if is_urgent and chat.lines and (predicted := dry_run(visit, chat)):
        messages = _messages(visit, window, predicted, memory_tokens, is_assistant)
        return ChatPrompt(messages, partial(finish_dry_run, visit, chat))
    heard = sync_history(visit, chat) if chat.lines else None
    return ChatPrompt(_messages(visit, window, heard, memory_tokens, is_assistant))


def _messages(
    visit: Visit, window: Window, heard: Visibility | None, memory_tokens: int, is_assistant: bool
) -> list[Message]:
    chat, character = window.chat, window.chat.addressed
    if heard and heard.asks_nothing and chat.lines[-1].role == USER:
        detail = _("This message was removed in Worldream, so it is not sent. Write another.")
        raise Invalid(detail, code="message_removed", field="messages")
    if heard and is_assistant:
        conversations.save_when_idle(visit, character, heard.scene)
    opening = list(window.messages[: window.history.start])
    sent = window.messages[window.history.start : window.history.stop]
    history = list(_history(window, heard) if heard else sent)
    closing = list(window.messages[window.history.stop :])
    if chat.is_for_all or window.is_draft:  # The user knows the chat, but nobody's mind.
        return [*opening, *history, *closing]
    if heard and chat.is_group and not heard.is_there:  # The closing text may be narration.
        closing = window.nudges
    viewpoint = Viewpoint(character, visit.simulation)
    context = build_context(
        viewpoint,
        prompts.recall_query(history),
        involved=heard.company if heard else (),
        max_tokens=memory_tokens,
        directory=heard.room.directory if heard else visit.directory,
        in_view=heard.turns if heard else frozenset(),
    )
    relationship = relationship_with(visit.user, *(() if is_assistant else (visit, character)))
    bond = Companionship(relationship)
    has_met = not relationship._state.adding and bond.conversations
    standing = [prompt_block(bond)] if is_assistant or has_met else []
    history = prompts.with_reminder(history, viewpoint, [context.text, *standing])
    if not (opening or is_assistant):
        opening = [prompts.opening_message(viewpoint, visit.directory)]
    return [*opening, *history, *closing]


def _history(window: Window, heard: Visibility) -> Iterator[Message]:
    positions, last = {place: n for n, place in enumerate(window.places)}, -1
    for place in window.history:
        message = window.messages[place]
        if place not in positions:  # It is a picture or a tool call, for example.
            if window.is_draft or heard.was_there_after(last):
                yield message
            continue
        last = positions[place]
        line = window.chat.lines[last]
        text = heard.text_for_user(last) if window.is_draft else heard.text_of(last)
        if text == line.text:
            yield message
        elif text:
            said = f"{line.speaker.title}: {text}" if line.speaker else text
            yield {"role": message["role"], "content": said}
