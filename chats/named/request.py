"""What a client sends of a named chat. People are given by their names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Member:
    name: str
    description: str = ""  # It is used only for a character who has none.
    title: str = ""
    away: bool = False


@dataclass(frozen=True)
class SentMessage:
    role: str
    text: str
    name: str = ""
    heard_by: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class SentChat:
    chat: str
    members: Sequence[Member]
    messages: Sequence[SentMessage]
    title: str = ""
    user: str = ""
    after: str = ""  # The messages follow the one of this id. Without it, they are the whole chat.
    branch_of: str = ""
    speaker: str = ""
    limit: int | None = None
    detect_language: bool = False
