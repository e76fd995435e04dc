"""Collects the text of an answer, whole or in chunks, and keeps a model's thinking out of it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from core.llm.failures import printable
from core.text.messages import text_of

THINKING_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "[THINK]": "[/THINK]"}


@dataclass
class Answer:
    begins_in_thought: bool = False
    said: str = ""  # This includes any thinking between tags.
    finish_reason: Any = None
    calls_tools: bool = False
    thinks_apart: bool = False  # The server sends the thinking in a field of its own.
    usage: Any = None

    def add(self, chunk: dict[str, Any]) -> None:
        self.usage = chunk.get("usage") or self.usage
        with suppress(LookupError, TypeError, AttributeError):
            choice = chunk["choices"][0]
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            message = choice.get("delta") or choice["message"]
            self.calls_tools |= bool(message.get("tool_calls"))
            self.thinks_apart |= bool(message.get("reasoning_content") or message.get("reasoning"))
            self.said += printable(text_of(message.get("content")) or "")

    @property
    def reply(self) -> str:
        """Return what is known not to be thinking, with the white space that it came with."""
        start, is_over = self.said.lstrip(), self.finish_reason not in (None, "length")
        for opening, closing in THINKING_TAGS.items():
            if start.startswith(opening):
                return start.partition(closing)[2].lstrip()
            if opening.startswith(start) and not is_over:
                return ""
        if (rest := self._after_lone_tag()) is not None:
            return rest
        return "" if self.begins_in_thought and not is_over else self.said

    @property
    def has_thought(self) -> bool:
        with suppress(LookupError, TypeError):
            if self.usage["completion_tokens_details"]["reasoning_tokens"]:
                return True
        return self.thinks_apart or self.reply != self.said

    @property
    def has_lone_tag(self) -> bool:
        return self._after_lone_tag() is not None

    @property
    def is_exhausted(self) -> bool:
        """Tell whether the token limit came before any reply did."""
        return self.finish_reason == "length" and not (self.calls_tools or self.reply.strip())

    def _after_lone_tag(self) -> str | None:
        for opening, closing in THINKING_TAGS.items():
            before, tag, rest = self.said.partition(closing)
            if tag and opening not in before and not before.endswith("`"):
                return rest.lstrip()
        return None
