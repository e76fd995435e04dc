"""Estimates a conversation's signals from its wording. What has no evidence stays unscored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from analysis.relationships import cues
from analysis.text.language_detection import detect
from analysis.text.words import normal_form
from relations.vector import DIMENSIONS, START, Resilience, Scoring, SignalEvidence

MAX_MESSAGES = 400  # Only the latest ones are read.
MAX_SENTENCES = 60  # Only so many of each message are read.
QUOTES_PER_CUE = 3  # More quotes of the same cue prove nothing more.
CAUTION = 0.5  # This weight pulls a signal to the middle, so that one word cannot decide it.
RECEIVED = 0.5  # The other side's manner counts this much beside one's own.


class Utterance(NamedTuple):
    text: str
    is_own: bool  # It was said by the one whose side of the relationship this is.
    deed: str = ""  # For narration, this is the cue that it shows.


class Effect(NamedTuple):
    value: float
    weight: float


MEANINGS: dict[str, dict[str, Effect]] = {
    "polite_address": {"formality": Effect(0.95, 1.5), "warmth": Effect(0.3, 0.3)},
    "formal": {"formality": Effect(0.9, 1), "warmth": Effect(0.3, 0.3)},
    "familiar_address": {"formality": Effect(0.25, 0.5)},
    "slang": {"formality": Effect(0.05, 1)},
    "affection": {"warmth": Effect(0.95, 1.5), "trust": Effect(0.75, 0.5)},
    "thanks": {"warmth": Effect(0.8, 0.7), "trust": Effect(0.65, 0.3)},
    "care": {"warmth": Effect(0.85, 1), "trust": Effect(0.65, 0.3)},
    "businesslike": {"warmth": Effect(0.15, 1)},
    "hostile": {"warmth": Effect(0.0, 2), "trust": Effect(0.2, 0.7)},
    "joke": {"humor": Effect(0.95, 1), "formality": Effect(0.2, 0.3), "warmth": Effect(0.7, 0.3)},
    "earnest": {"humor": Effect(0.1, 1)},
    "reflection": {"depth": Effect(0.95, 1.2)},
    "task": {"depth": Effect(0.15, 0.7)},
    "disclosure": {
        "trust": Effect(0.95, 1.5),
        "depth": Effect(0.8, 0.7),
        "warmth": Effect(0.7, 0.4),
    },
    "reliance": {"trust": Effect(0.9, 1.5)},
    "distrust": {"trust": Effect(0.05, 1.5)},
    "eager": {"energy": Effect(0.95, 1)},
    "lively": {"energy": Effect(0.75, 0.5)},
    "weary": {"energy": Effect(0.1, 1)},
    "curt": {"energy": Effect(0.1, 0.7), "warmth": Effect(0.35, 0.2)},
    "helped": {"trust": Effect(0.95, 3), "warmth": Effect(0.9, 2)},
    "harmed": {"trust": Effect(0.0, 4), "warmth": Effect(0.05, 3)},
    "was_kind": {"warmth": Effect(0.9, 2)},
    "was_harsh": {"warmth": Effect(0.05, 2)},
}
FELT_BY_BOTH = {"affection", "thanks", "care", "hostile", "joke", "disclosure"}
STIFF_CUES = ("businesslike", "formal", "polite_address")
OUTCOMES = {"worked_through": 0.85, "stayed": 0.6, "withdrew": 0.15}


class _Hit(NamedTuple):
    cue: str
    quote: str
    line: int
    is_own: bool


def estimate(lines: Sequence[Utterance], language: str, *, mutual: bool = False) -> Scoring:
    """Score a conversation. The other side counts only if `mutual`: an assistant is always kind."""
    hits, asked = _read(lines, language)
    asked = {} if mutual else asked  # Between equals, "calm down" is not a correction.
    pulls: dict[str, list[Effect]] = defaultdict(list)
    evidence = []
    for hit in _counted_hits(hits, mutual):
        for dimension, (value, weight) in MEANINGS[hit.cue].items():
            if dimension not in asked:
                pulls[dimension].append(Effect(value, weight if hit.is_own else weight * RECEIVED))
                evidence.append(SignalEvidence(dimension, hit.cue, value, hit.quote, hit.line))
    signals = {dimension: _mean(found) for dimension, found in pulls.items()}
    kind, tested = _resilience(hits, lines)
    for decided in [*tested, *asked.values()]:
        evidence.append(decided)
        if decided.cue != "dependency":
            signals[decided.dimension] = decided.value
    if "resilience" in asked and kind is Resilience.UNTESTED:
        kind = Resilience.RELATIONSHIP
    ordered = {name: signals[name] for name in DIMENSIONS if name in signals}
    return Scoring(ordered, list(asked), kind, evidence)


def _read(
    lines: Sequence[Utterance], language: str
) -> tuple[list[_Hit], dict[str, SignalEvidence]]:
    recent = list(enumerate(lines))[-MAX_MESSAGES:]
    usual = detect(" ".join(line.text[:200] for _n, line in recent if line.is_own), language).code
    hits: list[_Hit] = []
    asked: dict[str, SignalEvidence] = {}
    said = set()
    for number, (text, is_own, deed) in recent:
        key = normal_form(text[:2000]) or text
        if (is_own, key) in said:
            continue
        said.add((is_own, key))
        if deed:
            hits.append(_Hit(deed, text[: cues.LONGEST_QUOTE], number, is_own=True))
            continue
        lang = detect(text, usual)
        found = [cues.CueMatch("curt", text.strip())] if cues.is_curt(text, lang) else []
        for sentence in list(cues.own_sentences(text, lang))[:MAX_SENTENCES]:
            corrections = list(cues.corrections_in(sentence, lang)) if is_own else []
            for dimension, wants_more, quote in corrections:
                # Use the end of the scale, so that asking for less can never raise the value.
                value = float(wants_more)
                asked[dimension] = SignalEvidence(dimension, "correction", value, quote, number)
            found += dict.fromkeys(cues.cues_in(sentence, lang))
            if sentence.endswith(("!", "！")):
                found.append(cues.CueMatch("lively", sentence[: cues.LONGEST_QUOTE]))
        hits += (_Hit(cue, quote, number, is_own) for cue, quote in dict.fromkeys(found))
    return hits, asked


def _counted_hits(hits: list[_Hit], mutual: bool) -> Iterator[_Hit]:
    by_cue: dict[tuple[str, bool], list[_Hit]] = defaultdict(list)
    for hit in hits:
        if hit.cue in MEANINGS and (hit.is_own or (mutual and hit.cue in FELT_BY_BOTH)):
            by_cue[hit.cue, hit.is_own].append(hit)
    for same in by_cue.values():
        yield from same[:QUOTES_PER_CUE]
    stiff = [hit for cue in STIFF_CUES for hit in by_cue[cue, True]]
    has_humor_cue = by_cue["joke", True] or by_cue["earnest", True]
    if len({hit.quote for hit in stiff}) > 1 and not has_humor_cue:
        yield stiff[0]._replace(cue="earnest")


def _mean(pulls: list[Effect]) -> float:
    weighted = sum(value * weight for value, weight in pulls) + START * CAUTION
    return round(weighted / (sum(weight for _value, weight in pulls) + CAUTION), 2)


def _resilience(
    hits: list[_Hit], lines: Sequence[Utterance]
) -> tuple[Resilience, list[SignalEvidence]]:
    """Find how the last disagreement ended, and whether they stay only for want of anyone else."""
    evidence = []
    if (first := next((hit for hit in hits if hit.cue == "disagreement"), None)) is not None:
        later = [hit for hit in hits if hit.is_own and hit.line >= first.line]
        outcomes = (hit for hit in later if hit.cue in ("withdrew", "worked_through"))
        endings = [hit for hit in outcomes if hit.cue == "withdrew" or hit.line > first.line]
        replies = sum(line.is_own for line in lines[first.line + 1 :])
        if endings or replies > 1:
            last = endings[-1] if endings else first._replace(cue="stayed")
            shown = [first, last] if endings else [last]
            value = OUTCOMES[last.cue]
            evidence = [SignalEvidence("resilience", h.cue, value, h.quote, h.line) for h in shown]
    if alone := next((hit for hit in hits if hit.is_own and hit.cue == "dependency"), None):
        warning = SignalEvidence("resilience", alone.cue, 0.0, alone.quote, alone.line)
        return Resilience.DEPENDENCY, [*evidence, warning]
    return Resilience.RELATIONSHIP if evidence else Resilience.UNTESTED, evidence
