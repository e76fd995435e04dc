"""When a memory leaves its tier, and what becomes of it.

Every deadline counts from the memory's own timestamp and never from when aging last ran. That is
why one jump of a year equals 365 steps of a day.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol

from analysis.meaning.rating import Rating
from analysis.tags import TRAUMA, has_tag
from memories.constants import MemoryState, Tier
from memories.traits import Mark, Trait, Traits, mark
from worlds.calendar import HOUR, Calendar

SHORT_TERM_SECONDS = 72 * HOUR
MEDIUM_TERM_MONTHS = 3
CAPS = {Tier.SHORT: 50, Tier.MEDIUM: 100, Tier.LONG: 200}
AVERAGE_TRAITS = Traits()


class Fate(StrEnum):
    COMPRESS = "compressed"
    ENGRAVE = "engraved"
    FORGET = "forgotten"
    FADE = "faded"


class AgingMemory(Protocol):
    @property
    def tier(self) -> str: ...
    @property
    def state(self) -> str: ...
    @property
    def pinned(self) -> bool: ...
    @property
    def is_standing(self) -> bool: ...
    @property
    def importance(self) -> int: ...
    @property
    def tags(self) -> list[str]: ...
    @property
    def learned_at(self) -> int: ...
    @property
    def text(self) -> str: ...
    @property
    def is_unrated(self) -> bool: ...
    @property
    def rating(self) -> Rating: ...


@dataclass(frozen=True)
class AgingRules:
    calendar: Calendar
    forgetting: bool = True
    traits: Traits = field(default_factory=Traits)
    language: str = "en"


class AgingStep(NamedTuple):
    due_at: int  # It happens strictly after this time.
    fate: Fate
    mark: Mark | None = None  # Without this trait, its fate would be another.


def entry_tier(importance: int) -> Tier:
    """Return the tier in which a memory from a story begins."""
    return Tier.SHORT if importance <= 5 else Tier.MEDIUM if importance <= 8 else Tier.LONG


def deadline(memory: AgingMemory, calendar: Calendar) -> int | None:
    """Return when a memory's time in its tier is up. Traits change only what happens then."""
    if memory.state != MemoryState.HELD or memory.tier == Tier.LONG or memory.is_standing:
        return None
    if memory.tier == Tier.SHORT:
        return memory.learned_at + SHORT_TERM_SECONDS
    return calendar.add_months(memory.learned_at, MEDIUM_TERM_MONTHS)


def next_step(memory: AgingMemory, rules: AgingRules) -> AgingStep | None:
    """Return what time will do to a memory next, if anything."""
    if (due_at := deadline(memory, rules.calendar)) is None:
        return None
    traits = rules.traits
    is_selective = traits.selective_memory and memory.tier == Tier.SHORT and not memory.pinned
    if is_selective and (
        topic := traits.shunned_topic(memory.text, memory.tags, memory.rating, rules.language)
    ):
        return AgingStep(due_at, Fate.FORGET, mark(Trait.SELECTIVE, topic))
    moves_on = _moves_on(memory, traits)
    is_usual = moves_on == _moves_on(memory, AVERAGE_TRAITS)
    by_quality = None if is_usual else mark(Trait.QUALITY, traits.memory_quality)
    if moves_on:
        fate = Fate.COMPRESS if memory.tier == Tier.SHORT else Fate.ENGRAVE
        return AgingStep(due_at, fate, by_quality)
    if memory.pinned or memory.is_unrated:
        return None
    return AgingStep(due_at, Fate.FORGET if rules.forgetting else Fate.FADE, by_quality)


def _moves_on(memory: AgingMemory, traits: Traits) -> bool:
    if memory.tier == Tier.SHORT:
        return memory.importance >= traits.keep_threshold
    return memory.importance >= traits.core_threshold or has_tag(memory.tags, TRAUMA)
