"""Each function scores every memory in an index on one thing. The ranker adds them up."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from memories.recall.index import Index, Scores
from worlds.calendar import DAY

PART_OF_COMPOUND = 0.6
# By distance in the scene. An answer follows its question, so the line before counts most.
NEIGHBOURS = {-2: 0.2, -1: 0.45, 1: 0.25, 2: 0.1}


@dataclass(frozen=True)
class Keyword:
    """One thing that was asked for, and the terms that stand for it, each with its weight."""

    label: str
    terms: Mapping[str, float]


def keyword_match(index: Index, keyword: Keyword) -> Scores:
    variants = {kin: PART_OF_COMPOUND for term in keyword.terms for kin in index.relatives(term)}
    scores = index.blank()
    exact = [index.rarity(term) for term in keyword.terms if term in index.postings]
    for term, weight in {**variants, **keyword.terms}.items():
        positions, matches = index.bm25(term)
        if exact and term not in keyword.terms:  # a rare compound must not outdo the word itself
            weight *= min(1, max(exact) / index.rarity(term))
        scores[positions] = np.maximum(scores[positions], weight * matches)
    return scores


def similarity(index: Index, vector: Scores) -> Scores:
    """The cosine. A memory that has no vector yet is NaN: unknown, not unlike."""
    scores = np.full(index.size, np.nan, dtype=np.float32)
    positions, vectors = index.vectors
    if len(positions):
        scores[positions] = vectors @ vector
    return scores


def standardised(scores: Scores, *, least_spread: float) -> Scores:
    """Standard deviations above the mean. The floor keeps a tiny set's noise from looking large."""
    scored = scores[~np.isnan(scores)]
    if not len(scored):
        return np.zeros_like(scores)
    result: Scores = np.nan_to_num((scores - scored.mean()) / max(scored.std(), least_spread))
    return result


def spoken_by(index: Index, speakers: Iterable[UUID]) -> Scores:
    scores = index.blank()
    for speaker in speakers:
        scores[index.lines_of.get(speaker, [])] = 1
    return scores


def in_months(index: Index, months: Iterable[int]) -> Scores:
    return np.isin(index.months, list(months)).astype(np.float32)


def from_neighbours(index: Index, relevance: Scores) -> Scores:
    """What the lines around a memory lend it: a reply seldom repeats the question's words."""
    scores, own = index.blank(), np.arange(index.size)
    for distance, weight in NEIGHBOURS.items():
        other = own + distance
        here = own[(other >= 0) & (other < index.size)]
        here = here[index.scenes[here] == index.scenes[here + distance]]
        scores[here] += weight * np.maximum(relevance[here + distance], 0)
    return scores


def best_in_scene(index: Index, relevance: Scores) -> Scores:
    best = np.zeros(index.size, dtype=np.float32)
    np.maximum.at(best, index.scenes, relevance)
    return best[index.scenes]


def substance(index: Index) -> Scores:
    """From 0 for a bare word to 1 for a full line."""
    scores: Scores = np.minimum(np.log1p(index.lengths) / np.float32(np.log1p(30)), 1)
    return scores


def importance(index: Index) -> Scores:
    return index.importances / np.float32(10)


def recency(index: Index, now: int) -> Scores:
    """1 for this moment, and a half after a month."""
    return (1 / (1 + np.maximum(now - index.times, 0) / (30 * DAY))).astype(np.float32)
