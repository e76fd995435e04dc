"""Matches one question against one index, before any score is weighted."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.recall.dates import Period
from memories.recall.index import Index, Scores, Slots, rarity
from worlds.calendar import DAY

Mask = NDArray[np.bool_]

COMPOUND_WEIGHT = 0.6
MIN_COSINE_SPREAD = 0.05
CLOSER, MOST_WORDS = 0.15, 0.6  # A close match has this much more cosine, or this coverage.
SHORT_PERIOD = 32 * DAY


class Keyword(NamedTuple):
    """One thing that was asked for, and the terms that stand for it, each with its weight."""

    label: str
    terms: Mapping[str, float]


class KeywordMatch(NamedTuple):
    """The memories that have a keyword, how often, and what that is worth by BM25."""

    keyword: Keyword
    slots: Slots
    counts: Scores
    scores: Scores
    rarity: float


@dataclass(frozen=True)
class Question:
    keywords: Sequence[Keyword] = ()
    people: Mapping[UUID, str] = field(default_factory=dict)  # These are in the order named.
    periods: Sequence[Period] = ()
    asks_when: bool = False
    asks_name: bool = False
    asks_past: bool = False
    vector: Callable[[], Scores | None] = lambda: None  # This waits for the embedder.
    is_embedded: bool = False
    akin_from: float = 0.3  # From this cosine on, a memory matches without sharing a word.


class QueryMatcher:
    def __init__(self, index: Index, question: Question, now: int = 0) -> None:
        self.index, self.question, self.now = index, question, now
        self.layout = index.layout

    @cached_property
    def matches(self) -> list[KeywordMatch]:
        return [match for keyword in self.question.keywords if (match := self._match(keyword))]

    @cached_property
    def by_keywords(self) -> Scores:
        scores = self.index.blank()
        for match in self.matches:
            scores[match.slots] += match.scores
        return scores

    @cached_property
    def cosines(self) -> Scores | None:
        vector = self.question.vector()
        return None if vector is None else self.index.cosines(vector)

    @cached_property
    def key_cosines(self) -> Scores:
        vector = self.question.vector()
        return self.index.blank() if vector is None else self.index.key_cosines(vector)

    @cached_property
    def by_meaning(self) -> Scores:
        """Score by similarity. A memory that has no vector yet is scored by its words instead."""
        if self.cosines is None:
            return self.index.blank()
        has_vector = self.index["has_vector"]
        scores = standardised(self.cosines, has_vector, MIN_COSINE_SPREAD)
        if not has_vector.all():
            scores += scores.max() * self.coverage * ~has_vector
        return scores

    @cached_property
    def coverage(self) -> Scores:
        """Return the share of the question, by rarity, that each memory's own words cover."""
        scores, whole = self.index.blank(), sum(match.rarity for match in self.matches)
        for match in self.matches:
            scores[match.slots] += match.rarity / whole
        return scores

    @cached_property
    def is_akin(self) -> Mask:
        if self.cosines is None:
            return self.nowhere
        return np.maximum(self.cosines, self.key_cosines) >= self.question.akin_from

    @cached_property
    def is_close(self) -> Mask:
        least = self.question.akin_from + CLOSER
        has_meaning = self.nowhere if self.cosines is None else self.cosines >= least
        return np.asarray(has_meaning | (self.coverage >= MOST_WORDS))

    @cached_property
    def is_from_then(self) -> Mask:
        return self.learned_in(self.question.periods)

    @cached_property
    def speaks_of_then(self) -> Mask:
        """Mark the memories whose relative date is in the period, unless it is far vaguer."""
        found, start, end = self.nowhere, self.index["refers_from"], self.index["refers_until"]
        for period in self.question.periods:
            length = end - start
            is_precise = (length > 0) & (length <= max(period.end - period.start, SHORT_PERIOD))
            found |= (start < period.end) & (period.start < end) & is_precise
        return found

    @property
    def nowhere(self) -> Mask:
        return np.zeros(self.index.slots, np.bool_)

    def learned_in(self, periods: Sequence[Period]) -> Mask:
        found, times = self.nowhere, self.index["learned_at"]
        for start, end in periods:
            found |= (start <= times) & (times < end)
        return found

    def _match(self, keyword: Keyword) -> KeywordMatch | None:
        index = self.index
        exact = {term: weight for term, weight in keyword.terms.items() if index.count(term)}
        relatives = (word for term in keyword.terms for word in index.vocabulary.relatives(term))
        weights = {word: COMPOUND_WEIGHT for word in relatives if index.count(word)} | exact
        if not weights:
            return None
        postings = [index.postings(term) for term in weights]
        slots = np.concatenate([where for where, _counts in postings])
        counts = np.concatenate([how_many for _where, how_many in postings])
        sizes = [len(where) for where, _counts in postings]
        shares = np.repeat(np.array([*weights.values()], np.float32), sizes)
        if len(weights) > 1:  # A memory counts once, by the best of its terms.
            best_first = np.argsort(-shares, kind="stable")
            chosen = best_first[np.unique(slots[best_first], return_index=True)[1]]
            slots, counts, shares = slots[chosen], counts[chosen], shares[chosen]
        # A rare compound or form must not outdo the word itself, so they share one rarity.
        worth = rarity(max(1, int((shares == shares.max()).sum())), index.size)
        scores = np.asarray(worth * shares * index.saturated(slots, counts), np.float32)
        return KeywordMatch(keyword, slots, counts * shares, scores, worth * float(shares.max()))


def standardised(scores: Scores, among: Mask, min_spread: float) -> Scores:
    """Return z-scores. The least spread keeps the noise of a tiny set from looking large."""
    counted = scores if among.all() else scores[among]
    if not len(counted):
        return np.zeros_like(scores)
    mean = float(counted.sum()) / len(counted)
    spread = math.sqrt(max(0, float(counted @ counted) / len(counted) - mean * mean))
    result: Scores = (scores - mean) / max(spread, min_spread)
    return result if counted is scores else result * among
