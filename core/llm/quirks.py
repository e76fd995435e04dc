"""What a server has turned out to need. It is learned from its answers, and kept for a day."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from django.core.cache import cache

from analysis.text.words import digest
from core.llm.connection import Connection
from core.llm.roles import Message, in_turns

KEPT_SECONDS = 24 * 3600
LIMITS = ("max_tokens", "max_completion_tokens")
# A reply is still a reply without these.
OPTIONAL = (
    *("temperature", "top_p", "top_k", "min_p", "seed", "stop", "logit_bias", "logprobs"),
    *("top_logprobs", "presence_penalty", "frequency_penalty", "repetition_penalty"),
)

_UNSUPPORTED = re.compile(r"unsupported|not support|unknown|unrecognized", re.IGNORECASE)
_ABOUT_LENGTH = re.compile(r"max_\w*tokens|context (?:length|size|window)", re.IGNORECASE)
_ABOUT_ROLES = re.compile(r"\broles?\b|alternate|system (?:message|prompt)|template", re.IGNORECASE)


@dataclass(frozen=True)
class Quirks:
    refused: frozenset[str] = frozenset()  # It does not take these fields.
    needs_turns: bool = False
    has_system: bool = True
    thinks: bool = False
    thinking_tokens: int = 8_000  # If it thinks, it gets this many beyond the reply's own limit.
    begins_in_thought: bool = (
        False  # Its template opens the tag, so a reply has only the closing one.
    )

    @classmethod
    def of(cls, connection: Connection) -> Self:
        return cls(**cache.get(_key(connection), {}))

    def save(self, connection: Connection) -> None:
        """Keep all but the room for thinking, which depends on the length of each prompt."""
        kept = {name: value for name, value in vars(self).items() if name != "thinking_tokens"}
        cache.set(_key(connection), kept, KEPT_SECONDS)

    def request(self, messages: Sequence[Message], fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return the body of a request, as this server takes it."""
        body = {name: value for name, value in fields.items() if name not in self.refused}
        if "max_tokens" in self.refused and "max_tokens" in fields:
            body.setdefault("max_completion_tokens", fields["max_tokens"])
        for name in LIMITS:
            if self.thinks and isinstance(body.get(name), int):
                body[name] += self.thinking_tokens
        arranged = in_turns(messages, has_system=self.has_system) if self.needs_turns else messages
        return body | {"messages": list(arranged)}

    def after(self, complaint: str, messages: Sequence[Message], fields: Mapping[str, Any]) -> Self:
        """Return the quirks that would explain a refusal, or these if it has another cause."""
        named = set(re.findall(r"\w+", complaint))
        guesses = []
        if "max_completion_tokens" in named:
            guesses.append(replace(self, refused=self.refused | {"max_tokens"}))
        if _UNSUPPORTED.search(complaint):
            guesses.append(replace(self, refused=self.refused | named.intersection(OPTIONAL)))
        if _ABOUT_ROLES.search(complaint):
            strict = replace(self, needs_turns=True)
            guesses += [strict, replace(strict, has_system=False)]
        if _ABOUT_LENGTH.search(complaint):
            guesses.append(replace(self, thinking_tokens=self.thinking_tokens // 4))
        sent = self.request(messages, fields)
        return next((guess for guess in guesses if guess.request(messages, fields) != sent), self)


def forget(connection: Connection) -> None:
    cache.delete(_key(connection))


def _key(connection: Connection) -> str:
    return f"quirks:{digest(connection.url, connection.model)}"
