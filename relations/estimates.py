"""Estimates a conversation's signals from its tone. What has no evidence stays unscored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from analysis.meaning.head import Encoder
from analysis.relationships.tone import REQUESTS, Remark, remarks_in
from analysis.text.tokens import count_tokens
from analysis.text.words import normal_form
from relations.cues import FELT_BY_BOTH, MEANINGS, Effect
from relations.vector import DIMENSIONS, START, Resilience, Scoring, SignalEvidence

MAX_MESSAGES = 400  # Only the latest ones are read.
# So many sentences are read of one's own messages together, of each of them, and of each reply.
ALL_SENTENCES, OWN_SENTENCES, REPLY_SENTENCES = 800, 40, 1
LONGEST_QUOTE = 160
QUOTES_PER_CUE = 3  # More quotes of the same cue prove nothing more.
TELLING = 3  # A sentence with fewer tokens tells little of its speaker's manner.
CAUTION = 0.5  # This weight pulls a signal to the middle, so that one word cannot decide it.
RECEIVED = 0.5  # The other side's manner counts this much beside one's own.
# Between these, formality and politeness show nothing.
CASUAL, FORMAL, RUDE, POLITE = 0.44, 0.55, 0.42, 0.57
OUTCOMES = {"worked_through": 0.85, "stayed": 0.6, "withdrew": 0.15}


class Utterance(NamedTuple):
    remarks: Sequence[Remark]
    is_own: bool  # It was said by the one whose side of the relationship this is.


class _Hit(NamedTuple):
    cue: str
    quote: str
    line: int
    is_own: bool


def read_messages(messages: Sequence[tuple[str, bool]], encoder: Encoder) -> list[Utterance]:
    """Have the model read messages, each given with whether it is one's own."""
    recent = messages[-MAX_MESSAGES:]
    each = min(OWN_SENTENCES, ALL_SENTENCES // max(1, sum(is_own for _text, is_own in recent)))
    asked = [(text, each if is_own else REPLY_SENTENCES) for text, is_own in recent]
    remarks = [list[Remark]()] * (len(messages) - len(recent)) + remarks_in(asked, encoder)
    return [
        Utterance(some, is_own) for some, (_text, is_own) in zip(remarks, messages, strict=True)
    ]


def estimate(lines: Sequence[Utterance], *, mutual: bool = False) -> Scoring:
    """Score a conversation. The other side counts only if `mutual`: an assistant is always kind."""
    said = list(_distinct(lines))
    own = [
        (remark, number) for remark, number, is_own in said if is_own and is_telling(remark.quote)
    ]
    hits = [_Hit(cue, trimmed(r.quote), n, is_own) for r, n, is_own in said for cue in r.tone.cues]
    # Between equals, "calm down" is not a correction. The value is the end of the scale, so that
    # asking for less can never raise it.
    asked = {
        cue[1:]: SignalEvidence(cue[1:], "correction", float(cue[0] == "+"), quote, number)
        for cue, quote, number, is_own in hits
        if cue in REQUESTS and is_own and not mutual
    }
    pulls: dict[str, list[Effect]] = defaultdict(list)
    formality, evidence = _formality(own)
    # Among characters, formal speech is often only the manner of their time.
    is_formal = formality.get("formality", START) > START and not mutual
    is_stiff = is_formal and len({number for _remark, number in own}) > 1
    felt = [hit for hit in hits if not (is_stiff and hit.cue == "thanks")]  # Those are a formula.
    for found, weight in [
        *_pulls_of_cues(felt, mutual),
        *_pulls_of_manners(own, is_stiff=is_stiff),
    ]:
        pulls[found.dimension].append(Effect(found.value, weight))
        evidence.append(found)
    signals = {dimension: _mean(found) for dimension, found in pulls.items()} | formality
    evidence = [found for found in evidence if found.dimension not in asked]
    kind, tested = _resilience(hits, lines)
    for decided in [*tested, *asked.values()]:
        evidence.append(decided)
        if decided.cue != "dependency":
            signals[decided.dimension] = decided.value
    if "resilience" in asked and kind is Resilience.UNTESTED:
        kind = Resilience.RELATIONSHIP
    ordered = {name: signals[name] for name in DIMENSIONS if name in signals}
    return Scoring(ordered, list(asked), kind, evidence)


def is_telling(sentence: str) -> bool:
    return count_tokens(normal_form(sentence)) >= TELLING


def trimmed(quote: str) -> str:
    return quote if len(quote) <= LONGEST_QUOTE else quote[: LONGEST_QUOTE - 1] + "…"


def _distinct(lines: Sequence[Utterance]) -> Iterator[tuple[Remark, int, bool]]:
    said = set()
    for number, (remarks, is_own) in list(enumerate(lines))[-MAX_MESSAGES:]:
        for remark in remarks:
            if (key := (is_own, normal_form(remark.quote) or remark.quote)) not in said:
                said.add(key)
                yield remark, number, is_own


def _formality(own: list[tuple[Remark, int]]) -> tuple[dict[str, float], list[SignalEvidence]]:
    """Return the mean formality, if it is marked, with the sentences that show it most."""
    # A long sentence says more than a short one, and a marked one more than a plain one.
    sizes = [len(r.quote) ** 0.5 * (abs(r.tone.formality - START) + 0.05) for r, _number in own]
    mean = fmean([remark.tone.formality for remark, _number in own], sizes) if own else START
    if CASUAL < mean < FORMAL:
        return {}, []
    cue, side = ("formal", 1) if mean > START else ("casual", -1)
    marked = (each for each in own if side * (each[0].tone.formality - mean) > -1e-9)
    clearest = sorted(marked, key=lambda each: -side * each[0].tone.formality)[:QUOTES_PER_CUE]
    return {"formality": round(mean, 2)}, [
        SignalEvidence("formality", cue, tone.formality, trimmed(quote), number)
        for (quote, tone), number in clearest
    ]


def _pulls_of_cues(hits: list[_Hit], mutual: bool) -> Iterator[tuple[SignalEvidence, float]]:
    by_cue: dict[tuple[str, bool], list[_Hit]] = defaultdict(list)
    for hit in hits:
        if hit.cue in MEANINGS and (hit.is_own or (mutual and hit.cue in FELT_BY_BOTH)):
            by_cue[hit.cue, hit.is_own].append(hit)
    for cue, quote, number, is_own in (
        h for same in by_cue.values() for h in same[:QUOTES_PER_CUE]
    ):
        for dimension, (value, weight) in MEANINGS[cue].items():
            found = SignalEvidence(dimension, cue, value, quote, number)
            yield found, weight if is_own else weight * RECEIVED


def _pulls_of_manners(
    own: list[tuple[Remark, int]], *, is_stiff: bool
) -> Iterator[tuple[SignalEvidence, float]]:
    """Courtesy is a little warm and rudeness is cold. A stiff talk is neither warm nor funny."""
    if is_stiff and not any("joke" in remark.tone.cues for remark, _number in own):
        (quote, _tone), number = max(own, key=lambda each: each[0].tone.formality)
        yield SignalEvidence("warmth", "formal", 0.2, trimmed(quote), number), 0.5
        yield SignalEvidence("humor", "earnest", 0.1, trimmed(quote), number), 1
        return
    marked = [each for each in own if not RUDE < each[0].tone.politeness < POLITE]
    marked.sort(key=lambda each: -abs(each[0].tone.politeness - START))
    for (quote, tone), number in marked[:QUOTES_PER_CUE]:
        cue = "polite" if tone.politeness > START else "rude"
        yield SignalEvidence("warmth", cue, tone.politeness, trimmed(quote), number), 0.5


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
