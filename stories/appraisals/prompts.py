"""Builds the model's prompt for one memory, and validates the answer."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import Field, OnErrorOmit

from analysis.compression import SHORT_ENOUGH
from analysis.grounding import SourceText
from analysis.meaning.labels import TOPICS
from analysis.meaning.things import MAX_THINGS
from analysis.tags import Category
from analysis.text.sentences import one_line
from analysis.text.tokens import count_tokens
from claims.models import Claim
from claims.stances import Stance
from core.llm.structured import Shape
from memories.ratings import normal
from worlds.directory import Directory
from worlds.models import Node

TASK = """You read one passage of a story for the memory of those who witnessed it. \
Write in the passage's language.
- events: up to five things in it that are worth remembering, each with the quote that shows it. \
Importance and emotional weight go from 1 (small talk) over 5 (news) to 10 (changes a life). \
Participants are those of `people` who act or are acted on. "I" is the speaker.
- gist: only if `shorten` is true, the passage at half its length, in the same voice, with every \
name, number and negation.
- category, triggers and effects: only if it could mark someone for life. Triggers are words of \
the passage that would bring it back. Effects say in one sentence how it would show in them later, \
without names and without telling what happened.
- statements: up to five lasting facts that it states about one of `people` or `things`, such as \
who someone is, has, likes, owes or has promised, or where a thing is. Word each as one short \
sentence that stands alone, with names for "I" and "you", and give the exact quote. A fact about \
anyone else has the speaker as its subject. `is_change` is true if it was not so before. Leave out \
questions, suppositions, jokes, dreams and passing remarks.
- beliefs: up to five conclusions, beyond those facts, that one of `witnesses` would draw \
about one of `people` or `things`, each with the quote that it rests on."""
MAX_ITEMS = 5  # This applies to events, to statements and to beliefs.
MAX_SENTENCE_LENGTH = 300
MIN_SUPPORT = 0.3  # It is low because a summary or a conclusion may use words of its own.


class Happening(Shape):
    summary: str
    quote: str
    importance: int = Field(ge=1, le=10)
    emotional_weight: int = Field(ge=1, le=10)
    participants: list[str] = []


class Stated(Shape):
    subject: str
    topic: str = Field(json_schema_extra={"enum": list(TOPICS)})
    statement: str
    quote: str
    is_change: bool = False


class Conclusion(Shape):
    observer: str
    subject: str
    category: Claim.Category
    statement: str
    stance: Stance
    quote: str


class Verdict(Shape):
    events: list[OnErrorOmit[Happening]]
    gist: str = ""
    category: str = Field("", json_schema_extra={"enum": ["", *Category]})
    triggers: list[str] = []
    effects: str = ""
    statements: list[OnErrorOmit[Stated]] = []
    beliefs: list[OnErrorOmit[Conclusion]] = []


@dataclass(frozen=True)
class AppraisalInput:
    """The text of one memory. The model reads it alone, so that no other entry can leak in."""

    words: str
    speaker: Node | None
    figures: Collection[Node]  # The text may be about these people and things.
    witnesses: Collection[Node]  # These characters remember it unaltered.
    directory: Directory

    @property
    def material(self) -> dict[str, Any]:
        return {
            "passage": self.source.text,
            "speaker": self.speaker and self.speaker.title,
            "people": [node.title for node in self.figures if node.is_character],
            "things": [node.title for node in self.figures if not node.is_character],
            "witnesses": [node.title for node in self.witnesses],
            "shorten": self._is_long,
        }

    @cached_property
    def source(self) -> SourceText:
        text, code = self.directory.spell_out(self.words), self.directory.simulation.world.language
        titles = [node.title for node in self.figures]
        return SourceText(text, code, self.directory.names.things_in, titles)

    def appraisal(self, verdict: Verdict, *, with_events: bool) -> dict[str, Any]:
        """Return the parts of the answer that are valid. The local result stands for the rest."""
        gist, effects = one_line(verdict.gist), one_line(verdict.effects)
        cues = dict.fromkeys(one_line(cue) for cue in verdict.triggers if len(cue) < 50)
        parts = {
            "gist": self._is_long and self.source.is_summarised_by(gist) and gist,
            "category": verdict.category in list(Category) and verdict.category,
            "triggers": list(filter(self.source.has_cue, cues))[:MAX_THINGS],
            "statements": with_events and list(self._statements(verdict)),
            "effects": self._is_safe_to_show(effects) and effects,
        }
        found = {name: value for name, value in parts.items() if value}
        return found | (self._weights(verdict) if with_events else {})

    def beliefs(self, verdict: Verdict) -> Iterator[dict[str, Any]]:
        lookup = self.directory.names.lookup
        for belief in verdict.beliefs[:MAX_ITEMS]:
            observer, subject = lookup(belief.observer), lookup(belief.subject)
            statement = one_line(belief.statement)
            is_known = observer in self.witnesses and subject in self.figures
            if not (observer and subject and is_known) or len(statement) > MAX_SENTENCE_LENGTH:
                continue
            is_quoted = self.source.has_quote(belief.quote)
            if is_quoted and self.source.supports_text(statement, MIN_SUPPORT):
                parties = {"observer": observer.handle, "subject": subject.handle}
                held = {"category": belief.category.value, "stance": belief.stance.value}
                yield parties | held | {"statement": statement}

    def _statements(self, verdict: Verdict) -> Iterator[dict[str, Any]]:
        for each in verdict.statements[:MAX_ITEMS]:
            subject, text = self.directory.names.lookup(each.subject), one_line(each.statement)
            quote = normal(each.quote)
            is_usable = each.topic in TOPICS and len(text) <= MAX_SENTENCE_LENGTH
            is_quoted = quote and quote in normal(self.words)
            is_known = subject in self.figures
            if (
                is_usable
                and is_quoted
                and is_known
                and self.source.supports_text(text, MIN_SUPPORT)
            ):
                given = {"topic": each.topic, "is_change": each.is_change}
                yield given | {"subject": subject and subject.handle, "text": text, "quote": quote}

    def _weights(self, verdict: Verdict) -> dict[str, Any]:
        """Merge the events into one memory, which weighs as much as the most important one."""
        events = [event for event in verdict.events[:MAX_ITEMS] if self._is_supported(event)]
        if not events:
            return {}
        names = (name for event in events for name in event.participants)
        taking_part = filter(None, map(self.directory.names.lookup, names))
        return {
            "events": list(dict.fromkeys(one_line(event.summary) for event in events)),
            "importance": max(event.importance for event in events),
            "emotional_weight": max(event.emotional_weight for event in events),
            "participants": sorted({node.slug for node in taking_part}),
        }

    def _is_supported(self, event: Happening) -> bool:
        return (
            len(event.summary) <= MAX_SENTENCE_LENGTH
            and self.source.has_quote(event.quote)
            and self.source.supports_text(event.summary, MIN_SUPPORT)
            and all(self.directory.names.lookup(n) in self.figures for n in event.participants)
        )

    def _is_safe_to_show(self, effects: str) -> bool:
        """Check that the effects reveal nothing, as a trauma filter shows them for the memory."""
        nothing = SourceText("", self.source.lang.code, self.directory.names.things_in)
        is_retelling = self.source.supports_text(effects, 0.5, states_facts=False)
        return len(effects) <= MAX_SENTENCE_LENGTH and nothing.admits(effects) and not is_retelling

    @property
    def _is_long(self) -> bool:
        return count_tokens(self.words) > SHORT_ENOUGH
