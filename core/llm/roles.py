"""Arranges messages as the strictest chat templates want them.

Qwen's allow one system message, at the start. Mistral's and Gemma's also need the user and the
assistant to take turns, and the user to begin.
"""

from collections.abc import Sequence
from typing import Any

Message = dict[str, Any]

SYSTEM_ROLES = ("system", "developer")
OPENER = "…"  # The user is given this line where the assistant would speak first.


def in_turns(messages: Sequence[Message], *, has_system: bool = True) -> list[Message]:
    arranged: list[Message] = []
    for message in messages:
        if message["role"] in SYSTEM_ROLES:
            is_leading = has_system and all(each["role"] == "system" for each in arranged[-1:])
            message = message | {"role": "system" if is_leading else "user"}
        if message["role"] == "assistant" and all(m["role"] == "system" for m in arranged[-1:]):
            arranged.append({"role": "user", "content": OPENER})
        if arranged and _can_join(arranged[-1], message):
            content = joined(_signed(arranged.pop()), _signed(message))
            message = {"role": message["role"], "content": content}
        arranged.append(message)
    return arranged


def takes_turns(messages: Sequence[Message]) -> bool:
    return in_turns(messages) == list(messages)


def joined(first: Any, second: Any) -> Any:
    """Join the contents of two messages. Each is a text or a list of parts."""
    contents = list(filter(None, [first, second]))
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(contents)
    lists = (c if isinstance(c, list) else [{"type": "text", "text": c}] for c in contents)
    return [part for parts in lists for part in parts]


def _can_join(earlier: Message, later: Message) -> bool:
    is_tool = any(
        m["role"] in ("tool", "function") or m.get("tool_calls") for m in (earlier, later)
    )
    return earlier["role"] == later["role"] and not is_tool


def _signed(message: Message) -> Any:
    """Return a message's content with its speaker's name, which joining would lose."""
    content, name = message.get("content"), message.get("name")
    return f"{name}: {content}" if name and isinstance(content, str) else content
