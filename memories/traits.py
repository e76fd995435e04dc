"""Defines the traits by which one character's memory differs from another's. None is random."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypedDict

from analysis.meaning.rating import HARMS, SCARRING, Rating
from analysis.significance import TriggerMatcher
from analysis.tags import TRAUMA, has_tag
from analysis.text.concepts import concept
from analysis.text.language_detection import detect

QUALITY_SHIFT = {"excellent": -2, "good": -1, "average": 0, "poor": 1}
ENHANCED_BONUS = 2  # `enhanced_positive` adds this to a good memory's importance.
HAPPY_THEMES = frozenset({"triumph", "wedding", "birth"})
SAD_THEMES = HARMS | {"embarrassment", "threat", "illness", "loss", "parting"}
PLEASANT_EMOTIONS = frozenset({"happy", "loving", "proud", "grateful", "hopeful"})
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class Trait(StrEnum):
    QUALITY = "memory_quality"
    TRAUMA_FILTER = "trauma_filter"
    SELECTIVE = "selective_memory"
    BLACKOUT = "partial_blackout"
    DETAIL_LOSS = "detail_loss"
    ENHANCED = "enhanced_positive"


CONDITIONS = (Trait.BLACKOUT, Trait.DETAIL_LOSS, Trait.ENHANCED)


class Mark(TypedDict):
    """A trait that touched a memory, and the quality, topic or state by which it did."""

    trait: str
    cause: str


def mark(trait: Trait, cause: str) -> Mark:
    return {"trait": trait.value, "cause": cause}


@dataclass(frozen=True)
class Traits:
    memory_quality: str = "average"
    trauma_filter: bool = False
    selective_memory: Sequence[str] = ()
    memory_conditions: Mapping[str, str] = field(default_factory=dict)  # This maps state to effect.
    states: Sequence[str] = ()

    @property
    def keep_threshold(self) -> int:
        return 3 + QUALITY_SHIFT[self.memory_quality]

    @property
    def core_threshold(self) -> int:
        return 7 + QUALITY_SHIFT[self.memory_quality]

    @property
    def not_computed(self) -> list[str]:
        """Return the states whose effect is only a note."""
        effects = self.memory_conditions
        return [state for state, effect in effects.items() if effect not in CONDITIONS]

    def state_causing(self, condition: Trait) -> str | None:
        causes = {concept(s) for s, effect in self.memory_conditions.items() if effect == condition}
        return next((state for state in self.states if concept(state) in causes), None)

    def shunned_topic(
        self, text: str, tags: Sequence[str], rating: Rating, language: str
    ) -> str | None:
        """Return the selective memory's topic that a text is about, by tag, theme or words."""
        if not self.selective_memory or has_tag(tags, TRAUMA):
            return None
        words = TriggerMatcher(text, detect(text, language), ())
        labels = [tag.removeprefix("#").rpartition(":")[2] for tag in tags]
        about = {*map(concept, labels), *rating.themes, *rating.emotions}
        topics = {topic.lstrip("#@"): topic for topic in self.selective_memory}
        return next((topics[t] for t in topics if concept(t) in about or words.fires(t)), None)


def blacks_out(witness: str, turn: int, rating: Rating) -> bool:
    """Tell whether a blackout takes a memory. Small ones go more often, and formative ones never.

    Stepping by the golden ratio spreads the losses evenly: no evening is all gone, or all there.
    """
    if rating.importance >= 9 or rating.is_scarring:
        return False
    draw = (zlib.crc32(witness.encode()) / 2**32 + turn * GOLDEN_RATIO) % 1
    return draw < (0.6 if rating.importance <= 5 else 0.35)


def is_good(rating: Rating) -> bool:
    if not SAD_THEMES.isdisjoint(rating.themes) and "triumph" not in rating.themes:
        return False  # It is sad even if someone is smiling.
    if rating.emotional_weight >= SCARRING and HAPPY_THEMES.isdisjoint(rating.themes):
        return False  # A smile does not show that something so weighty is good.
    felt = [emotion for emotion in rating.emotions if emotion != "surprised"]
    return felt[0] in PLEASANT_EMOTIONS if felt else not HAPPY_THEMES.isdisjoint(rating.themes)
