"""Builds the model's prompt from what the character heard and what they have in mind."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from analysis.instructions import LIKELY
from analysis.presence.room import LONGEST_ASIDE
from characters.replies import prompts
from chats.gateway.layout import NUDGE, Kind
from chats.gateway.messages import Sent
from chats.gateway.window import Window
from chats.presence import Chat, is_plain
from chats.reminders import reminder_for
from chats.sync.matches import CHARACTER, NARRATOR, USER
from chats.visibility import Visibility
from core.errors import Invalid
from core.llm.roles import Message
from memories.knowledge import Viewpoint
from worlds.access import Visit

Shown = list[tuple[Kind, Message]]


def shown_to_speaker(window: Window, heard: Visibility | None) -> Shown:
    """Return the messages that the model may see, each with its kind."""
    if heard and heard.asks_nothing and window.chat.lines[-1].role == USER:
        detail = _("This message was removed in Worldream, so it is not sent. Write another.")
        raise Invalid(detail, code="message_removed", field="messages")
    return list(_filtered(window, heard))


def with_memories(
    visit: Visit, window: Window, heard: Visibility | None, shown: Shown, memory_tokens: int
) -> list[Message]:
    viewpoint = Viewpoint(window.chat.addressed, visit.simulation)
    story = [message for kind, message in shown if kind == Kind.STORY]
    cue = prompts.recall_query(story or [m for kind, m in shown if kind == Kind.UNCLEAR])
    blocks = reminder_for(visit, viewpoint, heard, cue, max_tokens=memory_tokens).blocks
    return prompts.with_reminder([message for _kind, message in shown], viewpoint, blocks)


def _filtered(window: Window, heard: Visibility | None) -> Iterator[tuple[Kind, Message]]:
    chat, position = window.chat, -1
    is_guarded = not window.is_draft and (chat.is_group if heard is None else not heard.is_alone)
    for sent, kind in zip(window.sent, window.kinds, strict=True):
        if kind == Kind.STORY and heard:
            position += 1
            text = heard.text_for_user(position) if window.is_draft else heard.text_of(position)
            if text:
                yield kind, _with_text(sent, text, is_guarded=is_guarded)
        elif not is_guarded or (kind == Kind.OPENING and (window.is_marked or not sent.is_spoken)):
            yield kind, sent.message
        elif heard is None or _is_there(heard, position, kind):
            if _may_be_shown(sent, kind, chat, position):
                yield kind, _with_text(sent, sent.text, is_guarded=kind != Kind.CLOSING)
        elif nudge := NUDGE.search(sent.text):  # The rest may be narration that they did not hear.
            yield kind, {"role": sent.message["role"], "content": nudge[0]}


def _is_there(heard: Visibility, position: int, kind: Kind) -> bool:
    if kind == Kind.CLOSING or (kind == Kind.NOTE and position == len(heard.room.chat.lines) - 1):
        return heard.is_there
    return heard.was_there_after(position)


def _may_be_shown(sent: Sent, kind: Kind, chat: Chat, position: int) -> bool:
    """Nobody is recorded as hearing this message, so it must not be a part of a secret."""
    if not sent.text or NUDGE.search(sent.text):
        return True
    if sent.role == NARRATOR:  # It is most likely the speaker's own note.
        return sent.odds >= LIKELY or not sent.is_kept_from(chat.addressed)
    if kind in (Kind.OPENING, Kind.CLOSING):
        return sent.odds >= LIKELY or sent.is_plain
    latest = chat.lines[: position + 1][-LONGEST_ASIDE:]
    may_be_aside = any(not is_plain(n.text, n.speaker, sent.directory) for n in latest)
    return sent.is_plain and not may_be_aside


def _with_text(sent: Sent, text: str, *, is_guarded: bool) -> Message:
    """Return a message with only this of its text. In a group, a model's reasoning goes too."""
    is_whole = text == sent.text and not (is_guarded and sent.has_reasoning)
    if is_whole and not (is_guarded and sent.role == CHARACTER):
        return sent.message
    if is_whole:
        return {
            key: value for key, value in sent.message.items() if not key.startswith("reasoning")
        }
    said = f"{sent.speaker.title}: {text}" if sent.speaker else text
    return {"role": sent.message["role"], "content": said}
