"""Reads a condition's trigger, such as `darkness` or `height > 10m`. It is never run as code."""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from analysis.text.concepts import concept
from analysis.text.language import HAN, plain

Fact = bool | int | float | str

COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
SPELLED = {
    ">=": r"≥|\bat least\b|\bmindestens\b|\bab\b(?= ?\d)|大于等于|不低于|至少",
    "<=": r"≤|\bat most\b|\bhöchstens\b|小于等于|不超过|至多",
    "!=": "≠|不等于",
    ">": r"\b(?:above|over|(?:more|higher|greater) than|über"
    r"|(?:mehr|höher|größer) als)\b(?= ?-?\d)|超过|大于|高于",
    "<": r"\b(?:below|under|(?:less|lower) than|unter"
    r"|(?:weniger|niedriger|kleiner) als)\b(?= ?-?\d)|低于|小于",
    "=": "等于",
}
# This maps each unit to what it measures, and to its size in the base unit.
UNITS = {
    unit: (measure, Decimal(size))
    for names, measure, size in [
        ("mm 毫米", "length", "0.001"),
        ("cm 厘米", "length", "0.01"),
        ("m meter meters metre metres metern 米", "length", "1"),
        ("km kilometer 公里 千米", "length", "1000"),
        ("ft foot feet fuß", "length", "0.3048"),
        ("g gramm 克", "mass", "0.001"),
        ("kg kilo 公斤 千克", "mass", "1"),
        ("lb lbs", "mass", "0.45359237"),
        ("s sec seconds sekunden 秒", "time", "1"),
        ("min minutes minuten 分钟", "time", "60"),
        ("h hours stunden 小时", "time", "3600"),
        ("°c ° c grad degrees 度", "temperature", "1"),
    ]
    for unit in names.split()
}
MOST_WORDS, MOST_CHINESE_CHARACTERS = 3, 8  # A longer text is a description, not a name.

_OR = re.compile(r"\b(?:or|oder)\b|\|\||或者|或")
_AND = re.compile(r"\b(?:and|und)\b|&&?|并且|而且|且")
_NOT = re.compile(r"(?:not |no |nicht |keine? |!|没有|非|未|不)(.+)")
_FRAMING = re.compile(
    r"^(?:when|if|while|wenn|falls|bei) (?:(?:s?he|it) is |they are |(?:er|sie|es) )?| ist$"
    r"|^(?:当|如果|在)|的?时候?$"
)
_CHINESE_BOUND = re.compile(r"(?<![<>=\d.])(\d[\d.]{0,20}\D{0,2}?)(以上|以下)")
_ALWAYS = {"always", "immer", "总是", "始终"}
_COMPARED = re.compile(rf"(.+?)({'|'.join(COMPARISONS)})(.+)")
_NAME = re.compile(r"[^\W\d]+(?:[ '-][^\W\d]+)*")
_QUANTITY = re.compile(r"([+-]?\d{1,18}(?:[.,]\d{1,18})?(?:e[+-]?\d{1,3})?) ?([^\d\s.,]{0,12})")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[.,]\d{3})+(?![\d])")  # 1,000 and 1.000


class Quantity(NamedTuple):
    amount: Decimal
    unit: str


class Circumstances:
    """The states that a character is in, and the facts of the moment. A true fact is a state."""

    def __init__(self, states: Iterable[str] = (), facts: Mapping[str, Fact] | None = None) -> None:
        self.facts = {concept(name): value for name, value in (facts or {}).items()}
        switched = {name: value for name, value in self.facts.items() if isinstance(value, bool)}
        self.states = {
            name for name in (*map(concept, states), *switched) if switched.get(name, True)
        }


@dataclass(frozen=True)
class StateClause:
    name: str
    is_negated: bool = False

    def holds(self, given: Circumstances) -> bool | None:
        return (concept(self.name) in given.states) != self.is_negated


@dataclass(frozen=True)
class FactClause:
    name: str
    sign: str
    value: Quantity | str

    def holds(self, given: Circumstances) -> bool | None:
        """Compare the fact. Return None if it is missing or measures something else."""
        if (fact := given.facts.get(concept(self.name))) is None:
            return None
        compare = COMPARISONS[self.sign]
        if isinstance(self.value, str):
            return bool(compare(concept(str(fact)), concept(self.value)))
        if (measured := read_quantity(fact)) is None:
            return None
        if measured.unit == self.value.unit or not (measured.unit and self.value.unit):
            return bool(compare(measured.amount, self.value.amount))
        (kind, size), (wanted, its_size) = (
            UNITS.get(unit, (unit, Decimal(1))) for unit in (measured.unit, self.value.unit)
        )
        if kind != wanted:
            return None
        return bool(compare(measured.amount * size, self.value.amount * its_size))


@dataclass(frozen=True)
class Trigger:
    """A parsed trigger. It fires when all the clauses of any one alternative hold."""

    alternatives: tuple[tuple[StateClause | FactClause, ...], ...]

    def __iter__(self) -> Iterator[StateClause | FactClause]:
        return (clause for clauses in self.alternatives for clause in clauses)

    def fires(self, given: Circumstances) -> bool:
        return any(all(c.holds(given) for c in clauses) for clauses in self.alternatives)

    def lacks(self, given: Circumstances) -> list[str]:
        """Return the missing facts that are needed to decide whether it fires."""
        if self.fires(given):
            return []
        possible = (t for t in self.alternatives if all(x.holds(given) is not False for x in t))
        return [c.name for clauses in possible for c in clauses if c.holds(given) is None]


@lru_cache(maxsize=4096)
def read_trigger(text: str) -> Trigger | None:
    """Parse a trigger, or return None if the text is only a description."""
    wording = " ".join(plain(text).replace("−", "-").split()).rstrip(".。")
    if wording in _ALWAYS:
        return Trigger(((),))
    wording = _CHINESE_BOUND.sub(lambda b: ("≥" if b[2] == "以上" else "≤") + b[1], wording)
    for sign, spellings in SPELLED.items():
        wording = re.sub(spellings, sign, wording)
    alternatives: list[tuple[StateClause | FactClause, ...]] = []
    for alternative in _OR.split(wording):
        clauses = [_read_clause(_FRAMING.sub("", part.strip())) for part in _AND.split(alternative)]
        if not all(clauses):
            return None
        alternatives.append(tuple(filter(None, clauses)))
    return Trigger(tuple(alternatives))


def read_quantity(given: Fact) -> Quantity | None:
    wording = plain(str(given)).replace("−", "-").strip()
    if isinstance(given, str):
        wording = _THOUSANDS.sub(lambda number: re.sub("[.,]", "", number[0]), wording)
    if found := _QUANTITY.fullmatch(wording):
        return Quantity(Decimal(found[1].replace(",", ".")), found[2])
    return None


def _read_clause(text: str) -> StateClause | FactClause | None:
    if compared := _COMPARED.fullmatch(text):
        name, sign, value = (part.strip() for part in compared.groups())
        name = re.sub(r" (?:is|ist)$", "", name)
        if re.match("not |nicht ", name):
            return None
        if quantity := read_quantity(value):
            return FactClause(name, sign, quantity) if _is_name(name) else None
        is_match = sign in ("=", "==", "!=") and _is_name(name) and _is_name(value)
        return FactClause(name, sign, value) if is_match else None
    negated = _NOT.fullmatch(text)
    name = negated[1].strip() if negated else text
    return StateClause(name, bool(negated)) if _is_name(name) else None


def _is_name(text: str) -> bool:
    is_short = len(text.split()) <= MOST_WORDS
    is_short &= len(re.findall(f"[{HAN}]", text)) <= MOST_CHINESE_CHARACTERS
    return is_short and _NAME.fullmatch(text) is not None
