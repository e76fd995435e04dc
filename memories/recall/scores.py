"""Each function scores every memory on one thing. The ranker adds them up by `WEIGHTS`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.recall.dates import Period
from memories.recall.index import K1, NOBODY, Scores, node_term, rarity
from memories.recall.query import QueryMatcher, standardised
from worlds.calendar import DAY

Signal = Callable[[QueryMatcher], NDArray[Any] | None]  # It gives None if it does not apply.

MIN_SPREAD = 0.1
# What a word is worth to a line, by how far off in the scene it was said. An answer follows its
# question, so the line before counts most.
WORDS_NEARBY = {-2: 0.6, -1: 0.8, 1: 0.6, 2: 0.5}
MEANING_NEARBY = {-2: 0.5, -1: 0.6, 1: 0.5, 2: 0.2}
NAMED_LATER = 0.5
TOLD_SOON = 10 * DAY


def keywords(matcher: QueryMatcher) -> Scores:
    """Score by BM25, where a neighbour may supply a word that a memory lacks."""
    total, neighbours = matcher.index.blank(), matcher.layout.neighbours
    for match in matcher.matches:
        lent = np.zeros(len(total) + 1, np.float32)
        lent[match.slots] = match.scores
        for distance, share in WORDS_NEARBY.items():
            borrowers = neighbours[-distance][match.slots]
            lent[borrowers] = np.maximum(lent[borrowers], share * match.scores)
        total += lent[:-1]
    return standardised(total, matcher.index["is_held"], MIN_SPREAD)


def coverage(matcher: QueryMatcher) -> Scores:
    """Favour a memory that has nearly all of the question's words itself."""
    return matcher.coverage * matcher.coverage


def scene_keywords(matcher: QueryMatcher) -> Scores:
    """Score by the BM25 of the whole scene."""
    layout = matcher.layout
    scores = np.zeros(layout.scene_count, np.float32)
    for match in matcher.matches:
        counts = np.bincount(layout.scenes[match.slots], match.counts, layout.scene_count)
        worth = rarity(int(np.count_nonzero(counts)), layout.scene_count)
        scores += worth * counts * (K1 + 1) / (counts + K1)
    return standardised(scores[layout.scenes], matcher.index["is_held"], 1.0)


def meaning(matcher: QueryMatcher) -> Scores | None:
    return None if matcher.cosines is None else matcher.by_meaning


def statement_meaning(matcher: QueryMatcher) -> Scores | None:
    """Favour a memory with a statement that is closer in meaning than the whole of it."""
    if matcher.cosines is None:
        return None
    return np.asarray(
        np.maximum(matcher.key_cosines - matcher.cosines, 0) * matcher.index["has_statement"]
    )


def has_statement(matcher: QueryMatcher) -> NDArray[Any]:
    return matcher.index["has_statement"]


def meaning_nearby(matcher: QueryMatcher) -> Scores | None:
    if matcher.cosines is None:
        return None
    above, scores = np.maximum(matcher.by_meaning, 0), matcher.index.blank()
    for distance, share in MEANING_NEARBY.items():
        scores += share * matcher.layout.beside(above, distance)
    return scores


def scene_meaning(matcher: QueryMatcher) -> Scores | None:
    """Score by the memory in the same scene that is closest in meaning."""
    if matcher.cosines is None:
        return None
    best = np.zeros(matcher.layout.scene_count, np.float32)
    np.maximum.at(best, matcher.layout.scenes, matcher.by_meaning)
    return best[matcher.layout.scenes]


def answer(matcher: QueryMatcher) -> Scores:
    """Favour a line that follows a similar question, as a reply seldom repeats its words."""
    by_words = standardised(matcher.by_keywords, matcher.index["is_held"], MIN_SPREAD)
    likeness = by_words if matcher.cosines is None else by_words / 2 + matcher.by_meaning
    return matcher.layout.beside(np.maximum(likeness, 0) * matcher.index["asks"], -1)


def speaker(matcher: QueryMatcher) -> Scores | None:
    """Favour what was said by or narrated of someone named or present, most of all the first."""
    index, people = matcher.index, matcher.question.people
    if not any(map(index.has_lines, people)):
        return None
    is_narrated = index["speaker"] == NOBODY
    scores: Scores = is_narrated * np.float32(NAMED_LATER)
    for position, pk in reversed(list(enumerate(people))):
        if pk in index.speakers:
            scores[index["speaker"] == index.speakers[pk]] = NAMED_LATER if position else 1
        naming = index.postings(node_term(pk))[0]
        scores[naming[is_narrated[naming]]] = 1
    return scores


def date(matcher: QueryMatcher) -> Scores | None:
    """Favour memories from the time asked about, most of all from one day, or from soon after."""
    if not (periods := matcher.question.periods):
        return None
    sharpness = 1.5 if any(end - start <= DAY for start, end in periods) else 1.0
    afterwards = matcher.learned_in([Period(end, end + TOLD_SOON) for _start, end in periods])
    return np.asarray(sharpness * np.maximum(matcher.is_from_then, 0.2 * afterwards), np.float32)


def relative_date(matcher: QueryMatcher) -> NDArray[Any] | None:
    """Favour a memory whose "yesterday" or "last month" is the time asked about."""
    return matcher.speaks_of_then if matcher.question.periods else None


def tells_when(matcher: QueryMatcher) -> NDArray[Any] | None:
    return matcher.index["tells_time"] if matcher.question.asks_when else None


def gives_names(matcher: QueryMatcher) -> NDArray[Any] | None:
    return np.log1p(matcher.index["proper_names"]) if matcher.question.asks_name else None


def news(matcher: QueryMatcher) -> NDArray[Any]:
    """Favour the first memory to use its words, because a first telling is the fullest."""
    return np.asarray(np.log1p(np.minimum(matcher.index["new_words"], 15)))


def opens_scene(matcher: QueryMatcher) -> Scores:
    """Favour a scene's first lines, where people tell what has happened since they last met."""
    is_speech = matcher.index["speaker"] != NOBODY
    return np.asarray(is_speech / (1 + matcher.layout.position), np.float32)


def states(matcher: QueryMatcher) -> NDArray[Any]:
    """Favour a memory that does not end in a question."""
    return ~matcher.index["ends_asking"]


def importance(matcher: QueryMatcher) -> NDArray[Any]:
    return matcher.index["importance"] / np.float32(10)


def salience(matcher: QueryMatcher) -> Scores:
    return matcher.index["salience"]


def recency(matcher: QueryMatcher) -> NDArray[Any]:
    """Score 1 for this moment, and a half after a month."""
    age = np.maximum(matcher.now - matcher.index["learned_at"], 0).astype(np.float32)
    return np.asarray(1 / (1 + age / (30 * DAY)))


# These were fitted on LoCoMo and on real chats, and rounded. Recency only breaks ties.
WEIGHTS: dict[Signal, float] = {
    keywords: 0.28,
    coverage: 1.8,
    scene_keywords: 0.42,
    speaker: 3.0,
    date: 3.3,
    relative_date: 1.7,
    tells_when: 1.75,
    gives_names: 1.0,
    news: 0.42,
    opens_scene: 0.85,
    states: 0.6,
    has_statement: 0.35,
    importance: 0.5,
    salience: 0.2,
    recency: 0.1,
    # These come last, as they wait for the embedder.
    meaning: 0.75,
    statement_meaning: 7.0,
    meaning_nearby: 0.25,
    scene_meaning: 0.3,
    answer: 0.15,
}
# Without a vector of the query, the words have to carry more.
KEYWORD_WEIGHTS = WEIGHTS | {keywords: 0.55, coverage: 3.0}
