"""Takes one request through the gateway, from reading it to logging how it was read."""

from collections.abc import Sequence

from characters.replies.prompts import opening_message
from chats import conversations
from chats.gateway import log, prompts
from chats.gateway.layout import Kind
from chats.gateway.messages import read_messages
from chats.gateway.side_tasks import reason_to_pass_on
from chats.gateway.speakers import listed_group
from chats.gateway.window import Window, read_window
from chats.models import GatewayRequest
from chats.presence import Chat
from chats.sync.history import dry_run, finish_dry_run, sync_history
from chats.visibility import Visibility
from core.errors import Invalid
from core.llm.roles import Message, in_turns, takes_turns
from core.text.messages import text_of
from memories.knowledge import Viewpoint
from worlds.access import Visit
from worlds.models import Node

Outcome = GatewayRequest.Outcome


class Exchange:
    """If it `is_urgent`, new lines may be stored only by `finish`, after the reply has begun."""

    def __init__(
        self,
        visit: Visit,
        character: Node,
        *,
        memory_tokens: int,
        is_assistant: bool,
        is_urgent: bool,
    ) -> None:
        self.visit, self.character, self.memory_tokens = visit, character, memory_tokens
        self.is_assistant, self.is_urgent = is_assistant, is_urgent
        self.record = GatewayRequest(
            user=visit.user, simulation=visit.simulation, character=character
        )
        self.unstored: Chat | None = None

    def prompt(self, messages: Sequence[Message]) -> list[Message]:
        directory = self.visit.directory
        texts = [text_of(m.get("content")) or "" for m in messages if m["role"] != "assistant"]
        group = listed_group(texts, directory)
        members = group or [self.character]
        sent = read_messages(messages, members, directory, is_judged=not self.is_assistant)
        if reason := reason_to_pass_on(self.visit, sent):
            self.record.outcome = reason
            return list(messages)
        try:
            asked = self._prompt(read_window(self.visit, sent, self.character, group))
        except Invalid as refusal:
            if refusal.code in Outcome.values:
                self.record.outcome = refusal.code
                self.finish()
            raise
        # Leaving lines out must not break the order that the client kept for its model.
        return in_turns(asked) if len(asked) < len(messages) and takes_turns(messages) else asked

    def finish(self) -> None:
        if self.unstored:
            finish_dry_run(self.visit, self.unstored)
        log.save(self.record)

    def _prompt(self, window: Window) -> list[Message]:
        chat, heard = window.chat, self._sync(window)
        shown = prompts.shown_to_speaker(window, heard)
        self._note(window, withheld=len(window.sent) - len(shown))
        if heard and self.is_assistant:
            conversations.save_when_idle(self.visit, chat.addressed, heard.scene)
        if chat.is_for_all or window.is_draft:  # The user knows the chat, but nobody's mind.
            return [message for _kind, message in shown]
        asked = prompts.with_memories(self.visit, window, heard, shown, self.memory_tokens)
        if Kind.OPENING in window.kinds or self.is_assistant:
            return asked
        viewpoint = Viewpoint(chat.addressed, self.visit.simulation)
        return [opening_message(viewpoint, self.visit.directory), *asked]

    def _sync(self, window: Window) -> Visibility | None:
        chat, floating = window.chat, window.instructions
        if not chat.lines:
            return None
        if self.is_urgent and (predicted := dry_run(self.visit, chat, floating)):
            self.unstored = chat
            return predicted
        return sync_history(self.visit, chat, floating)

    def _note(self, window: Window, withheld: int) -> None:
        record, chat, sent = self.record, window.chat, window.sent
        unusual = [
            (window.is_draft, Outcome.DRAFT),
            (chat.is_for_all, Outcome.FOR_ALL),
            (not chat.lines, Outcome.NO_CHAT),
        ]
        record.outcome = next((outcome for is_so, outcome in unusual if is_so), Outcome.REPLY)
        record.character, record.withheld = chat.addressed, withheld
        record.runs, record.marks = log.runs_of(sent, window.kinds), log.latest_marks(sent)
        record.floating = sorted(len(sent) - place for place in window.floating)
        record.last_line = chat.lines[-1].mark if chat.lines else ""
