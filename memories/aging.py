"""When a memory leaves its tier, and what becomes of it.

Every deadline counts from the memory's own timestamp and never from when aging last ran. That is
why one jump of a year equals 365 steps of a day.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from memories.vocabulary import TRAUMA, State, Tier, has_tag
from worlds.calendar import HOUR, Calendar

SHORT_TERM_SECONDS = 72 * HOUR
MEDIUM_TERM_MONTHS = 3
CAPS = {Tier.SHORT: 50, Tier.MEDIUM: 100, Tier.LONG: 200}


class Fate(StrEnum):
    COMPRESS = "compressed"
    ENGRAVE = "engraved"
    FORGET = "forgotten"
    FADE = "faded"


class Held(Protocol):
    @property
    def tier(self) -> str: ...
    @property
    def state(self) -> str: ...
    @property
    def pinned(self) -> bool: ...
    @property
    def importance(self) -> int: ...
    @property
    def tags(self) -> list[str]: ...
    @property
    def learned_at(self) -> int: ...


@dataclass(frozen=True)
class Rules:
    calendar: Calendar
    forgetting: bool = True
    memory_quality: str = "average"
    keep_threshold: int = 3
    core_threshold: int = 7


class Step(NamedTuple):
    due_at: int  # it happens strictly after this time
    fate: Fate


def entry_tier(importance: int) -> Tier:
    """Where a memory from a story begins."""
    return Tier.SHORT if importance <= 5 else Tier.MEDIUM if importance <= 8 else Tier.LONG


def next_step(memory: Held, rules: Rules) -> Step | None:
    """What time will do to a memory next, if anything."""
    if memory.state != State.HELD or memory.tier == Tier.LONG:
        return None
    if memory.tier == Tier.SHORT:
        due_at = memory.learned_at + SHORT_TERM_SECONDS
        if memory.importance >= rules.keep_threshold:
            return Step(due_at, Fate.COMPRESS)
    else:
        due_at = rules.calendar.add_months(memory.learned_at, MEDIUM_TERM_MONTHS)
        if memory.importance >= rules.core_threshold or has_tag(memory.tags, TRAUMA):
            return Step(due_at, Fate.ENGRAVE)
    if memory.pinned:
        return None
    return Step(due_at, Fate.FORGET if rules.forgetting else Fate.FADE)
