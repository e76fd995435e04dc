"""What the model is asked about one memory, and which parts of its answer pass."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import Field, OnErrorOmit

from analysis.compression import SHORT_ENOUGH
from analysis.grounding import Source
from analysis.significance import CUES
from analysis.tags import Category
from analysis.text.sentences import one_line
from claims.models import Claim
from claims.stances import Stance
from core.llm.structured import Shape
from core.text.tokens import count_tokens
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
- beliefs: up to five that one of `witnesses` would now hold about one of `people` or `things`, \
each with the quote that it rests on."""
MOST = 5  # events, and beliefs
LONGEST = 300  # characters of a sentence
BORNE_OUT = 0.3  # a summary or a conclusion may have more words of its own


class Happening(Shape):
    summary: str
    quote: str
    importance: int = Field(ge=1, le=10)
    emotional_weight: int = Field(ge=1, le=10)
    participants: list[str] = []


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
    beliefs: list[OnErrorOmit[Conclusion]] = []


@dataclass(frozen=True)
class Passage:
    """It is read alone, so that nothing from another entry can pass into this one."""

    words: str
    speaker: Node | None
    figures: Collection[Node]  # whom and what it may be about
    witnesses: Collection[Node]  # who took it in as it stands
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
    def source(self) -> Source:
        text, code = self.directory.spell_out(self.words), self.directory.simulation.world.language
        titles = [node.title for node in self.figures]
        return Source(text, code, self.directory.names.things_in, titles)

    def appraisal(self, verdict: Verdict, *, with_events: bool) -> dict[str, Any]:
        """Each part stands or falls alone. For one that is missing, the rules' result holds."""
        gist, effects = one_line(verdict.gist), one_line(verdict.effects)
        cues = dict.fromkeys(one_line(cue) for cue in verdict.triggers if len(cue) < 50)
        parts = {
            "gist": self._is_long and self.source.is_summed_up_by(gist) and gist,
            "category": verdict.category in list(Category) and verdict.category,
            "triggers": list(filter(self.source.has_cue, cues))[:CUES],
            "effects": self._gives_nothing_away(effects) and effects,
        }
        found = {name: value for name, value in parts.items() if value}
        return found | (self._weights(verdict) if with_events else {})

    def beliefs(self, verdict: Verdict) -> Iterator[dict[str, Any]]:
        lookup = self.directory.names.lookup
        for belief in verdict.beliefs[:MOST]:
            observer, subject = lookup(belief.observer), lookup(belief.subject)
            statement = one_line(belief.statement)
            if (
                observer in self.witnesses
                and subject in self.figures
                and observer
                and subject
                and len(statement) <= LONGEST
                and self.source.has_quote(belief.quote)
                and self.source.bears_out(statement, BORNE_OUT)
            ):
                parties = {"observer": observer.handle, "subject": subject.handle}
                held = {"category": belief.category.value, "stance": belief.stance.value}
                yield parties | held | {"statement": statement}

    def _weights(self, verdict: Verdict) -> dict[str, Any]:
        """An entry stays one memory, which weighs as much as the weightiest thing in it."""
        events = [event for event in verdict.events[:MOST] if self._happened(event)]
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

    def _happened(self, event: Happening) -> bool:
        return (
            len(event.summary) <= LONGEST
            and self.source.has_quote(event.quote)
            and self.source.bears_out(event.summary, BORNE_OUT)
            and all(self.directory.names.lookup(n) in self.figures for n in event.participants)
        )

    def _gives_nothing_away(self, effects: str) -> bool:
        """A trauma filter shows the effects in place of the memory."""
        nothing = Source("", self.source.spoken.code, self.directory.names.things_in)
        is_retelling = self.source.bears_out(effects, 0.5, states_facts=False)
        return len(effects) <= LONGEST and nothing.admits(effects) and not is_retelling

    @property
    def _is_long(self) -> bool:
        return count_tokens(self.words) > SHORT_ENOUGH
