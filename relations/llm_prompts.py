"""Asks the language model about a user's conversations, and checks its answers."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.db import transaction
from pydantic import Field, OnErrorOmit

from analysis.grounding import SourceText
from analysis.text.language import language
from analysis.text.sentences import one_line
from core.errors import NotFound
from core.llm import structured
from core.llm.connection import Connection
from core.llm.structured import S, Shape
from profiles import suggestions
from relations.companions import Companionship
from relations.estimates import trimmed
from relations.layers import BUDGETS, shortened
from relations.models import Conversation
from relations.services import conversations, sleep
from relations.vector import DIMENSIONS, Resilience, Scoring, SignalEvidence

MAX_CHARACTERS, MAX_MESSAGE_LENGTH = 12_000, 1_500  # The first limits all messages together.
MAX_CONVERSATIONS, QUOTES_OF_EACH = 20, 6
LONGEST_LINE = 400
SCORED = [name for name in DIMENSIONS if name != "resilience"]

SCORING = f"""Score how the user behaves in this conversation, from 0 (none) over 0.5 to 1 (very \
much), on these dimensions: {", ".join(SCORED)}. Score only those that the user's own words show, \
each with a short quote from the user."""
SUGGESTING = """List lasting facts that the user states about themselves, for their profile. Give \
each in a few of their own words, with the quote. Leave out what is passing, asked or imagined."""
CONDENSING = """Condense this relationship between a user and their companion into short lines, in \
the language whose code is given. base_tone: how a friend would describe it. patterns: if-then \
rules for the companion. anchors: turning points. Give each line the quote that shows it. \
Aim at the user's growth, and never at pleasing them."""


class Signal(Shape):
    dimension: str = Field(json_schema_extra={"enum": [*SCORED]})
    value: float = Field(ge=0, le=1)
    quote: str


class Signals(Shape):
    signals: list[OnErrorOmit[Signal]]


class Fact(Shape):
    field: str = Field(json_schema_extra={"enum": [*suggestions.FIELDS]})
    value: str
    quote: str


class Facts(Shape):
    facts: list[OnErrorOmit[Fact]]


class Line(Shape):
    text: str
    quote: str


class Lines(Shape):
    base_tone: list[OnErrorOmit[Line]]
    patterns: list[OnErrorOmit[Line]]
    anchors: list[OnErrorOmit[Line]]


def score(conversation: Conversation, server: Connection) -> None:
    """Have the model score a conversation. Corrections and resilience stay as they were found."""
    answer, ours = _ask(Signals, SCORING, conversation, "signals", server), conversation.scoring
    found = {
        signal.dimension: SignalEvidence(
            signal.dimension, "read", round(signal.value, 2), _trimmed(signal.quote), line
        )
        for signal in answer.signals
        if signal.dimension in SCORED
        and signal.dimension not in ours.corrections
        and (line := _said_in(conversation, signal.quote)) is not None
    }
    if found:
        signals = {**ours.signals, **{name: each.value for name, each in found.items()}}
        evidence = [*(e for e in ours.evidence if e.dimension not in found), *found.values()]
        scoring = Scoring(signals, ours.corrections, ours.resilience_type, evidence)
        with suppress(NotFound):
            conversations.save_model_scoring(conversation=conversation, scoring=scoring)


def suggest(conversation: Conversation, server: Connection) -> None:
    answer = _ask(Facts, SUGGESTING, conversation, "profile", server)
    user = conversation.relationship.user
    facts = [
        suggestions.Offer(fact.field, fact.value, _trimmed(fact.quote))
        for fact in answer.facts
        if (line := _said_in(conversation, fact.quote)) is not None
        and SourceText(conversation.messages[line]["content"], "en").supports_text(
            fact.value, states_facts=fact.field != "avoid_topics"
        )
    ]
    with transaction.atomic():
        user.lock()
        if Conversation.objects.filter(pk=conversation.pk, digest=conversation.digest).exists():
            suggestions.offer(user=user, offers=facts, origin=conversation.origin, by=server.label)


def condense(now: Companionship, server: Connection) -> None:
    if not now.course.steps or now.layers.model or now.layers.origin != now.layers.Origin.SLEEP:
        return
    steps = now.course.steps[-MAX_CONVERSATIONS:]
    quotes = {
        step.number: list(dict.fromkeys(e.quote for e in step.scoring.evidence))[:QUOTES_OF_EACH]
        for step in steps
    }
    material = {
        "language": now.language,
        "now": {name: round(value, 2) for name, value in now.course.vector.items()},
        "conversations": [
            {"number": s.number, "signals": s.scoring.counted, "quotes": quotes[s.number]}
            for s in steps
        ],
    }
    user, said = now.relationship.user, [quote for some in quotes.values() for quote in some]
    answer = structured.ask(
        Lines, CONDENSING, material, purpose="sleep", user=user, connection=server
    )
    known = [user.username, str(now.relationship), *map(str, quotes)]
    source = SourceText("\n".join(said), now.language, also=known)
    written = {name: list(_lines(getattr(answer, name), source, now.language)) for name in BUDGETS}
    if now.course.resilience_type == Resilience.DEPENDENCY:
        written["patterns"] = []  # No advice may exploit their dependency.
    if any(written.values()):
        sleep.save_model_lines(seen=now, written=written, model=server.label)


def _lines(lines: list[Line], source: SourceText, code: str) -> Iterator[str]:
    phrases = language(code).phrases
    for text, quote in ((one_line(line.text), one_line(line.quote)) for line in lines):
        if len(text) <= LONGEST_LINE and source.admits(text) and source.has_quote(quote):
            yield text + phrases["space"] + phrases["quoted"].format(shortened(quote))


def _ask(
    shape: type[S], task: str, conversation: Conversation, purpose: str, server: Connection
) -> S:
    shown: list[dict[str, Any]] = []
    room, user = MAX_CHARACTERS, conversation.relationship.user
    for message in reversed(conversation.messages):
        text = message["content"][:MAX_MESSAGE_LENGTH]
        room -= len(text)
        if room >= 0:
            shown.insert(0, {message["role"]: text})
    material = {"messages": shown}
    return structured.ask(shape, task, material, purpose=purpose, user=user, connection=server)


def _said_in(conversation: Conversation, quote: str) -> int | None:
    """Return the position of the user's message that contains the quote."""
    own = (e for e in enumerate(conversation.messages) if e[1]["role"] == conversations.USER)
    return next((n for n, said in own if SourceText(said["content"], "en").has_quote(quote)), None)


def _trimmed(quote: str) -> str:
    return trimmed(one_line(quote))
