"""Finds the clauses that state a lasting fact. The head marks tokens, and grammar cuts them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from analysis.meaning import head
from analysis.meaning.head import Encoder, ReadPassage, Scores
from analysis.meaning.pointers import MAX_WORDS
from analysis.text.language import CODES, lexicon
from analysis.text.sentences import open_quote

Span = tuple[int, int]

LIKELY = 0.12  # A clause is considered from this probability on.
ALONE = 0.65  # The reading of its sentence alone counts so much.
JOINED = 0.6  # From this one on, a comma or a conjunction is inside a fact, and not between two.
FRINGE = 0.5  # A clause's first or last words go if they have less than this share of its best.
AS_WHOLE = 0.85

_MARKS = r"(?!(?<=\d)[.,:]\d)(?:[,;:()*…—–，；：（）]+|--+|\.{2,}| - |[!?]+|\.(?=[A-Z]))"
_BREAK = re.compile(r'[;；]|(?:[,!?—]|--)["”“»«]|[,:] ["“„»]')  # These always end a clause.
_ASKING = re.compile(r"[^,;.!，；。！]*[?？]")
_WORDS = re.compile(r"[@$£€]?[^\W_](?:.*[^\W_])?[%$£€+]*", re.DOTALL)


class Clause(NamedTuple):
    start: int
    end: int
    sentence: Span
    confidence: float
    passage: ReadPassage
    untrimmed: int = 0  # It would end here with the words that follow the fact.
    alone: Scores | None = None  # The head gives it these when it reads nothing else.

    @property
    def wholeness(self) -> float:
        """Return the probability that it is one complete fact."""
        return float(self.alone.chances("whole")[0]) if self.alone else 1

    @property
    def scores(self) -> Scores:
        within = self.passage.scores(self.start, self.end)
        return Scores(np.mean([within.logits, self.alone.logits], 0)) if self.alone else within


def fact_clauses(
    text: str, passages: Sequence[ReadPassage], sentences: Sequence[ReadPassage], code: str
) -> Iterator[Clause]:
    """Yield the clauses that may be facts.

    A sentence is read most sharply alone, but only its passage can show it to be a joke or a dream.
    """
    grammar = _grammar(code)
    for alone in sentences:
        sentence = (alone.start, alone.end)
        wide = next((each for each in passages if each.start <= alone.start < each.end), alone)
        for whole in _cut(text, sentence, alone, grammar):
            start, end = words_in(text, _without_fringe(text, whole, alone, code))
            chances = alone.fact_chance(start, end), wide.fact_chance(start, end)
            confidence = ALONE * chances[0] + (1 - ALONE) * chances[1]
            if confidence >= LIKELY and not _ASKING.match(text, end, alone.end):
                yield Clause(
                    start, end, words_in(text, sentence), confidence, wide, words_in(text, whole)[1]
                )


def read_alone(
    texts: Sequence[str],
    found: Sequence[Sequence[Clause]],
    encoder: Encoder,
    without_names: Callable[[str], str],
) -> list[list[Clause]]:
    """Read each text's clauses once more, alone. That shows up fragments and passing remarks.

    A clause gets back the words that were trimmed off its end, if it is as whole with them.
    """
    ways = [
        [_with_and_without_end(text, c) for c in some]
        for text, some in zip(texts, found, strict=True)
    ]
    alone = [
        without_names(text[clause.start : clause.end])
        for text, some in zip(texts, ways, strict=True)
        for clause in chain(*some)
    ]
    scores = (first.scores(first.start, first.end) for first, *_rest in head.read(alone, encoder))

    def best(clauses: list[Clause]) -> Clause:
        trimmed, *longer = [clause._replace(alone=next(scores)) for clause in clauses]
        return next((c for c in longer if c.wholeness >= AS_WHOLE * trimmed.wholeness), trimmed)

    return [list(map(best, some)) for some in ways]


def _with_and_without_end(text: str, clause: Clause) -> list[Clause]:
    is_short = len(text[clause.start : clause.untrimmed].split()) <= MAX_WORDS
    is_trimmed = clause.end < clause.untrimmed and is_short
    return [clause, clause._replace(end=clause.untrimmed)] if is_trimmed else [clause]


def words_in(text: str, span: Span) -> Span:
    """Return a span without the marks around it, but with the end of a quotation that it opens."""
    if (words := _WORDS.search(text, *span)) is None:
        return span[0], span[0]
    is_closed = open_quote(words[0]) and not open_quote(text[words.start() : words.end() + 1])
    return words.start(), words.end() + bool(is_closed)


class _Grammar(NamedTuple):
    joint: re.Pattern[str]
    subject: re.Pattern[str]  # A new clause begins like this.
    half_subject: re.Pattern[str]  # This and "and I" are one subject.


def _cut(text: str, sentence: Span, passage: ReadPassage, grammar: _Grammar) -> Iterator[Span]:
    """Cut a sentence where a new subject begins, unless the head sees one fact on both sides."""
    start = sentence[0]
    for joint in grammar.joint.finditer(text, *sentence):
        is_new = grammar.subject.match(text, joint.end(), sentence[1])
        is_inside = grammar.half_subject.search(text, start, joint.end())
        is_apart = is_new and not is_inside and passage.fact_chance(*joint.span()) < JOINED
        if _BREAK.match(text, joint.start()) or (joint[0].strip() and is_apart):
            yield start, joint.start()
            start = joint.end()
    yield start, sentence[1]


def _without_fringe(text: str, clause: Span, passage: ReadPassage, code: str) -> Span:
    """Drop the words around a fact, such as "oh yeah" before it and "lol" after it."""
    pieces = pieces_of(text, clause, code)
    chances = [passage.fact_chance(*span) for span in pieces]
    kept = [span for span, p in zip(pieces, chances, strict=True) if p >= FRINGE * max(chances)]
    return (kept[0][0], kept[-1][1]) if kept else clause


def pieces_of(text: str, span: Span, code: str) -> list[Span]:
    """Return the runs of words between a span's commas, conjunctions and other joints."""
    joints = (at for joint in _grammar(code).joint.finditer(text, *span) for at in joint.span())
    between = list(pairwise([span[0], *joints, span[1]]))[::2]
    return [piece for piece in between if _WORDS.search(text, *piece)]


@cache
def _grammar(code: str) -> _Grammar:
    data = lexicon(__package__, code) if code in CODES else {}
    joint = "|".join([_MARKS, *([f"(?i:{data['joints']})"] if data else [])])
    subject, half = data.get("subject", r"\s*\w"), data.get("half_subject", "(?!)")
    return _Grammar(
        re.compile(joint), *(re.compile(each, re.IGNORECASE) for each in (subject, half))
    )
