"""Condenses a relationship's history into three short texts, from its signals and quotes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from analysis.text.language import language, lexicon
from analysis.text.phrases import listing
from analysis.text.tokens import count_tokens
from relations.cues import TURNING_POINTS, is_about
from relations.vector import DIMENSIONS, START, Resilience, VectorHistory, VectorStep

BUDGETS = {"base_tone": 200, "patterns": 300, "anchors": 100}  # tokens
MARKED = 0.03  # A dimension is mentioned once it is this far from the middle.
HIGH, LOW = 0.65, 0.35  # Beyond these, one signal counts as high or low.
MAX_WORDS = 4  # The base tone names at most so many dimensions.
QUOTED = 70  # characters
TURNING = ("dependency", "worked_through", "withdrew", "correction")


class Anchor(NamedTuple):
    """A turning point."""

    number: int
    dimension: str
    kind: str
    quote: str = ""


def anchors_of(course: VectorHistory) -> list[Anchor]:
    """Return at most one turning point per conversation, weightiest first and then latest."""
    anchors, seen = [], set[str]()
    for step in course.steps:
        if anchor := _turning_point(step, seen):
            anchors.append(anchor)
        seen.update(found.cue for found in step.scoring.evidence)
        seen.add(step.scoring.resilience_type)
    order = [*TURNING_POINTS, *TURNING, "tested", "disclosure", "rose", "fell"]
    return sorted(anchors, key=lambda anchor: (order.index(anchor.kind), -anchor.number))


def condense(
    course: VectorHistory,
    code: str,
    own: Mapping[str, Sequence[str]] | None = None,
    written: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, str]:
    """Write the three layers within their budgets. The user's `own` lines come first.

    Lines `written` by a model take the place of ours, except of what the user has asked for.
    """
    teller = _LayerWriter(course, code)
    drawn: dict[str, Iterable[str]] = {
        "base_tone": teller.tone(),
        "patterns": teller.patterns(),
        "anchors": teller.anchors(),
    }
    drawn |= {layer: lines for layer, lines in (written or {}).items() if lines}
    drawn["patterns"] = [*teller.requests(), *drawn["patterns"]]
    return {
        layer: _within(budget, [*(own or {}).get(layer, ()), *drawn[layer]])
        for layer, budget in BUDGETS.items()
    }


def character_layers(course: VectorHistory, code: str) -> dict[str, str]:
    """Return the layers between two characters, without the patterns that advise an assistant."""
    return {layer: text for layer, text in condense(course, code).items() if layer != "patterns"}


def shortened(quote: str) -> str:
    return quote if len(quote) <= QUOTED else quote[: QUOTED - 1].rstrip() + "…"


def quote_ending(line: str) -> str | None:
    """Return the quote that a condensed line ends in, with its marks."""
    return found[0] if (found := re.search("[“„].*[”“]$", line)) else None


def manner(course: VectorHistory, code: str) -> list[str]:
    """Return a word or two for each dimension that has left the middle, the furthest first."""
    words = lexicon("relations", code)["phrases"]["manner"]
    marked = [name for name in DIMENSIONS if abs(course.vector[name] - START) >= MARKED]
    marked.sort(key=lambda name: -abs(course.vector[name] - START))
    return [words[name][course.vector[name] > START] for name in marked]


def _turning_point(step: VectorStep, seen: set[str]) -> Anchor | None:
    scoring = step.scoring
    by_cue = {found.cue: found for found in scoring.evidence}
    if scoring.turning_points:  # It stays an anchor when its words are forgotten.
        cue = scoring.turning_points[-1]
        return Anchor(step.number, "trust", cue, by_cue[cue].quote if cue in by_cue else "")
    for cue in (*TURNING, *(["disclosure"] if "disclosure" not in seen else [])):
        if found := by_cue.get(cue):
            dimension = "trust" if cue == "disclosure" else found.dimension
            return Anchor(step.number, dimension, cue, found.quote)
    if scoring.resilience_type == Resilience.DEPENDENCY:
        return Anchor(step.number, "resilience", "dependency")
    if scoring.corrections:
        return Anchor(step.number, next(iter(scoring.corrections)), "correction")
    if scoring.resilience_type == Resilience.RELATIONSHIP and Resilience.RELATIONSHIP not in seen:
        return Anchor(step.number, "resilience", "tested")
    if step.drift:
        widest = max(step.drift, key=lambda drift: abs(drift.current - drift.baseline))
        kind = "rose" if widest.current > widest.baseline else "fell"
        return Anchor(step.number, widest.dimension, kind)
    return None


def _within(budget: int, lines: Iterable[str]) -> str:
    kept: list[str] = []
    for line in dict.fromkeys(lines):
        if count_tokens("\n".join([*kept, line])) <= budget:
            kept.append(line)
    return "\n".join(kept)


class _LayerWriter:
    def __init__(self, course: VectorHistory, code: str) -> None:
        self.course, self.lang = course, language(code)
        self.phrases: dict[str, Any] = lexicon("relations", code)["phrases"]
        self.evidence = [found for step in course.steps for found in step.scoring.evidence]

    def tone(self) -> Iterator[str]:
        if not (count := len(self.course.steps)):
            return
        words = manner(self.course, self.lang.code)[:MAX_WORDS]
        told = listing(words, self.lang) if words else self.phrases["unmarked"]
        yield self.phrases["tone"][count > 1].format(count=count, manner=told)
        if self.course.resilience_type != Resilience.RELATIONSHIP:
            yield self.phrases[self.course.resilience_type]
        quoted = set()
        for name, is_high, _count in self._leanings()[:MAX_WORDS]:
            if (quote := self._latest_quote(name, is_high)) and quote not in quoted:
                quoted.add(quote)
                word = self.phrases["manner"][name][is_high]
                yield self.phrases["example"].format(manner=word, quote=self._quoted(quote))

    @cached_property
    def _asked(self) -> dict[str, tuple[bool, str]]:
        asked: dict[str, tuple[bool, str]] = {}
        before = dict.fromkeys(DIMENSIONS, START)
        for step in self.course.steps:
            quotes = {e.dimension: e.quote for e in step.scoring.evidence if e.cue == "correction"}
            for name in step.scoring.counted.keys() & step.scoring.corrections:
                asked[name] = (step.scoring.signals[name] > before[name], quotes.get(name, ""))
            before = step.vector
        return asked

    def requests(self) -> Iterator[str]:
        for name, (is_high, quote) in sorted(self._asked.items()):
            rule = self.phrases["rules"][name][is_high]
            yield self._joined(rule, self.phrases["asked"], self._quoted(quote))

    def patterns(self) -> Iterator[str]:
        is_dependent = self.course.resilience_type == Resilience.DEPENDENCY
        for name, is_high, _count in self._leanings():
            is_withheld = name == "resilience" and is_high and is_dependent
            if (
                name not in self._asked
                and not is_withheld
                and (shown := self._shown(name, is_high))
            ):
                seen = self.phrases["seen"].format(count=len(shown), of=len(self.course.steps))
                rule = self.phrases["rules"][name][is_high]
                yield self._joined(rule, seen, self._quoted(next(filter(None, shown), "")))

    def _shown(self, name: str, is_high: bool) -> list[str]:
        """Return a quote from each conversation that shows this itself, the latest first.

        What was only given as a figure has an empty one. Words that come again count once.
        """
        quotes: list[str] = []
        for scoring in (step.scoring for step in reversed(self.course.steps)):
            signal = scoring.counted.get(name, START)
            evidence = [found for found in scoring.evidence if found.dimension == name]
            own = (e for e in evidence if is_about(e.cue, name) and (e.value > START) == is_high)
            new = [e.quote for e in own if e.quote not in quotes] if evidence else [""]
            quotes += new[:1] if (signal >= HIGH if is_high else signal <= LOW) else []
        return quotes

    def anchors(self) -> Iterator[str]:
        for number, dimension, kind, quote in anchors_of(self.course):
            what = self.phrases["anchors"][kind].format(self.phrases["dimensions"][dimension])
            told = self.phrases["anchor"].format(number=number, what=what)
            yield self._joined(told, self._quoted(quote))

    def _leanings(self) -> list[tuple[str, bool, int]]:
        """Return each dimension that leans one way, and how many conversations did so too."""
        counts = Counter(
            (name, signal > START)
            for name, signals in self.course.history.items()
            for signal in signals
            if not LOW < signal < HIGH
            and self.course.vector[name] != START
            and (signal > START) == (self.course.vector[name] > START)
        )
        return [(name, is_high, count) for (name, is_high), count in counts.most_common()]

    def _latest_quote(self, name: str, is_high: bool) -> str:
        of_dimension = (found for found in reversed(self.evidence) if found.dimension == name)
        fitting = [found for found in of_dimension if (found.value > START) == is_high]
        return max(fitting, key=lambda found: abs(found.value - START)).quote if fitting else ""

    def _quoted(self, quote: str) -> str:
        return str(self.lang.phrases["quoted"].format(shortened(quote))) if quote else ""

    def _joined(self, *parts: str) -> str:
        return str(self.lang.phrases["space"].join(filter(None, parts)))
