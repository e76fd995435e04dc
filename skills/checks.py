"""Works out a character's effective skill level in given circumstances, with the reasons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

from analysis.text.concepts import name_key
from analysis.text.language import CODES, lexicon
from skills.effects import Shift, read_effect
from skills.levels import TOP
from skills.triggers import Circumstances, StateClause, read_trigger


class ConditionLike(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def trigger(self) -> str: ...
    @property
    def effect(self) -> str: ...


class Subject(NamedTuple):
    """A skill or subskill to check. A subskill shares the modifiers of its skill."""

    name: str
    level: int
    skill: str = ""
    category: str = ""
    modifiers: Mapping[str, int] = {}


class Modifier(NamedTuple):
    source: str  # the condition's name, or the skill's own trigger
    kind: str  # "skill" or "condition"
    trigger: str
    amount: int


@dataclass(frozen=True)
class Check:
    name: str
    level: int
    modifiers: list[Modifier]  # those that applied
    dormant: list[Modifier]  # those that did not
    missing_facts: list[str]
    not_computed: list[str]

    @property
    def effective_level(self) -> int:
        return max(0, min(TOP, self.level + sum(m.amount for m in self.modifiers)))


def check(subject: Subject, conditions: Sequence[ConditionLike], given: Circumstances) -> Check:
    notes = [c.name for c in conditions if _is_note_on(c, subject)]
    result = Check(subject.name, subject.level, [], [], [], notes)
    for modifier in _candidates(subject, conditions):
        trigger = read_trigger(modifier.trigger)
        if trigger is None:  # The text may be a state whose name is too long to parse.
            applies = bool(StateClause(modifier.trigger).holds(given))
            result.not_computed.extend([] if applies else [modifier.source])
        else:
            applies = trigger.fires(given)
            lacking = trigger.lacks(given)
            result.missing_facts.extend(f for f in lacking if f not in result.missing_facts)
        (result.modifiers if applies else result.dormant).append(modifier)
    return result


def is_computed(condition: ConditionLike) -> bool:
    return bool(read_trigger(condition.trigger) and read_effect(condition.effect))


def is_collective(target: str) -> bool:
    return name_key(target) in _collectives()


def _candidates(subject: Subject, conditions: Sequence[ConditionLike]) -> Iterator[Modifier]:
    for trigger, amount in sorted(subject.modifiers.items()):
        yield Modifier(trigger, "skill", trigger, amount)
    for condition in filter(is_computed, conditions):
        for shift in read_effect(condition.effect) or ():
            if _names(shift, subject):
                yield Modifier(condition.name, "condition", condition.trigger, shift.amount)


def _names(shift: Shift, subject: Subject) -> bool:
    own = (name_key(subject.name), name_key(subject.skill))
    keys = map(name_key, [shift.target, *shift.parts])
    return any(key in own or _collectives().get(key) in ("all", subject.category) for key in keys)


def _is_note_on(condition: ConditionLike, subject: Subject) -> bool:
    """Say whether the condition may concern this skill but cannot be applied automatically."""
    if (shifts := read_effect(condition.effect)) is None:
        return True
    if any(_names(shift, subject) for shift in shifts):
        return not is_computed(condition)
    return any(name_key(subject.name) in name_key(shift.target) for shift in shifts)


@cache
def _collectives() -> dict[str, str]:
    """Map each word for a group of skills to its category, or to "all"."""
    tables = (lexicon("skills", code)["collectives"] for code in CODES)
    groups = (item for table in tables for item in table.items())
    return {name_key(word): group for group, words in groups for word in words.split()}
