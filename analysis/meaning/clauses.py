"""Finds the clauses that state a lasting fact. The head marks tokens, and grammar cuts them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from analysis.meaning.head import ReadPassage
from analysis.text.language import CODES, lexicon
from analysis.text.sentences import open_quote

Span = tuple[int, int]

LIKELY = 0.12  # A clause is considered from this probability on.
ALONE = 0.65  # The reading of its sentence alone counts so much.
JOINED = 0.6  # From this one on, a comma or a conjunction is inside a fact, and not between two.
FRINGE = 0.5  # A clause's first or last words go if they have less than this share of its best.

_MARKS = r"(?!(?<=\d)[.,:]\d)(?:[,;:()*…—–，；：（）]+|\.{2,}| - |[!?]+|\.(?=[A-Z]))"
_ASKING = re.compile(r"[^,;.!，；。！]*[?？]")
_WORDS = re.compile(r"[@$£€]?[^\W_](?:.*[^\W_])?[%$£€+]*", re.DOTALL)


class Clause(NamedTuple):
    start: int
    end: int
    sentence: Span
    confidence: float
    passage: ReadPassage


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
            start, end = words_in(text, _without_fringe(text, whole, alone, grammar))
            chances = alone.fact_chance(start, end), wide.fact_chance(start, end)
            confidence = ALONE * chances[0] + (1 - ALONE) * chances[1]
            if confidence >= LIKELY and not _ASKING.match(text, end, alone.end):
                yield Clause(start, end, words_in(text, sentence), confidence, wide)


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
        if (
            joint[0].strip()
            and is_new
            and not is_inside
            and passage.fact_chance(*joint.span()) < JOINED
        ):
            yield start, joint.start()
            start = joint.end()
    yield start, sentence[1]


def _without_fringe(text: str, clause: Span, passage: ReadPassage, grammar: _Grammar) -> Span:
    """Drop the words around a fact, such as "oh yeah" before it and "lol" after it."""
    cuts = [
        clause[0],
        *(at for j in grammar.joint.finditer(text, *clause) for at in j.span()),
        clause[1],
    ]
    pieces = [span for span in list(pairwise(cuts))[::2] if _WORDS.search(text, *span)]
    chances = [passage.fact_chance(*span) for span in pieces]
    kept = [span for span, p in zip(pieces, chances, strict=True) if p >= FRINGE * max(chances)]
    return (kept[0][0], kept[-1][1]) if kept else clause


@cache
def _grammar(code: str) -> _Grammar:
    data = lexicon(__package__, code) if code in CODES else {}
    joint = "|".join([_MARKS, *([f"(?i:{data['joints']})"] if data else [])])
    subject, half = data.get("subject", r"\s*\w"), data.get("half_subject", "(?!)")
    return _Grammar(
        re.compile(joint), *(re.compile(each, re.IGNORECASE) for each in (subject, half))
    )
