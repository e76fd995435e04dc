"""How good a character is at something in given circumstances, and why."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

from analysis.text.concepts import name_key
from analysis.text.language import CODES, lexicon
from skills.effects import Shift, read_effect
from skills.levels import TOP
from skills.triggers import Circumstances, State, read_trigger


class Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def trigger(self) -> str: ...
    @property
    def effect(self) -> str: ...


class Subject(NamedTuple):
    """What is checked: a skill, or a subskill, which shares its skill's modifiers."""

    name: str
    level: int
    skill: str = ""
    category: str = ""
    modifiers: Mapping[str, int] = {}


class Modifier(NamedTuple):
    source: str  # the condition's name, or the skill's own trigger
    kind: str  # skill or condition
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


def check(subject: Subject, conditions: Iterable[Named], given: Circumstances) -> Check:
    conditions = list(conditions)
    notes = [c.name for c in conditions if _is_note_on(c, subject)]
    result = Check(subject.name, subject.level, [], [], [], notes)
    for modifier in _candidates(subject, conditions):
        trigger = read_trigger(modifier.trigger)
        if trigger is None:  # a state with a long name is still a state
            applies = bool(State(modifier.trigger).holds(given))
            result.not_computed.extend([] if applies else [modifier.source])
        else:
            applies = trigger.fires(given)
            lacking = trigger.lacks(given)
            result.missing_facts.extend(f for f in lacking if f not in result.missing_facts)
        (result.modifiers if applies else result.dormant).append(modifier)
    return result


def is_computed(condition: Named) -> bool:
    return bool(read_trigger(condition.trigger) and read_effect(condition.effect))


def is_collective(target: str) -> bool:
    return name_key(target) in _collectives()


def _candidates(subject: Subject, conditions: list[Named]) -> Iterator[Modifier]:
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


def _is_note_on(condition: Named, subject: Subject) -> bool:
    """Whether a game master should weigh it: it may mean this skill, and is not applied."""
    if (shifts := read_effect(condition.effect)) is None:
        return True
    if any(_names(shift, subject) for shift in shifts):
        return not is_computed(condition)
    return any(name_key(subject.name) in name_key(shift.target) for shift in shifts)


@cache
def _collectives() -> dict[str, str]:
    """The words for each category, and for all skills."""
    tables = (lexicon("skills", code)["collectives"] for code in CODES)
    return {
        name_key(word): group
        for table in tables
        for group, words in table.items()
        for word in words.split()
    }
