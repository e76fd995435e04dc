"""Finds the memories that have something in common."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from analysis.meaning.news import towards_news
from analysis.text.words import UNSPACED_RUN, unspaced_terms
from memories.recall.index import Index, Scores

MAX_LINKS = 3
LEAST_NEWS, ITSELF_NEWS = 0.03, 0.5  # These are probabilities that a memory tells of a change.
BY_KEY, BY_NEWS, BY_IMPORTANCE = 0.9, 0.1, 0.03
ALWAYS_OFFERED, LIKELY_NEWS = 2, 0.15  # After so many, a memory has to look like news itself.
NEWS_MARGIN = 0.8  # News that scores so much less than the best is left out.
PARAPHRASE = 0.75  # From this cosine on, two short memories may say the same.
ASKED_FOR = 0.17  # From this cosine on, a fact is what a question asks for.
RESTATEMENT_OVERLAP = 0.4  # Memories that share this much of their words say the same thing.
MAX_TERM_FREQUENCY = 200  # A word that more memories have is too common to link them.


def associations(index: Index, remembrance_id: int, names: set[str]) -> list[int]:
    """Return the ids of the few memories that share the most uncommon words with this one.

    `names` are those of its terms that only name someone or something.
    """
    if (slot := index.slot_of(remembrance_id)) is None:
        return []
    uncommon = min(50, max(4, index.size // 20))
    shared: dict[int, list[str]] = defaultdict(list)
    for term in index.terms[slot]:
        is_lone_character = len(term) == 1 and UNSPACED_RUN.match(term)
        if index.count(term) <= uncommon and not is_lone_character:
            for other in index.postings(term)[0].tolist():
                shared[other].append(term)
    # One word in common is chance, and so are any number of names.
    candidates = [
        (-sum(map(index.rarity, found)), other)
        for other, found in shared.items()
        if other != slot and len(found) > 1 and not names.issuperset(found)
    ]
    return [int(index["id"][other]) for _score, other in sorted(candidates)[:MAX_LINKS]]


def _latest_update(index: Index, remembrance_id: int) -> int | None:
    """Return the id of the newest memory that tells of a change in much the same words."""
    if (slot := index.slot_of(remembrance_id)) is None:
        return None
    uncommon = (term for term in index.terms[slot] if index.count(term) <= MAX_TERM_FREQUENCY)
    if not (postings := [index.postings(term)[0] for term in uncommon]):
        return None
    others, times = np.concatenate(postings), index["learned_at"]
    others = others[index["tells_change"][others] & (times[others] > times[slot])]
    terms = unpaired(index.terms[slot]) if len(others) else set()
    updates = [
        (times[other], int(index["id"][other]))
        for other in set(others.tolist())
        if restates(terms, unpaired(index.terms[other]))
    ]
    return max(updates)[1] if updates else None


def latest_updates(index: Index, remembrance_ids: Iterable[int]) -> dict[int, int]:
    """Map each memory that has a later update to that update. Most are too recent to have one."""
    changes = index["learned_at"][index["tells_change"] & index["is_held"]]
    early = set(index["id"][index["learned_at"] < changes.max()].tolist()) if len(changes) else ()
    return {pk: new for pk in remembrance_ids if pk in early and (new := _latest_update(index, pk))}


def restates(terms: set[str], others: set[str]) -> bool:
    return len(terms & others) >= RESTATEMENT_OVERLAP * len(terms | others)


def unpaired(terms: Iterable[str]) -> set[str]:
    """Split Chinese terms into characters, since an inserted word breaks the pairs around it."""
    return {part for term in terms for part in (term if _is_unspaced(term) else [term])}


def _is_unspaced(term: str) -> bool:
    return not term.isascii() and any(unspaced_terms(term))


def later_news(index: Index, query: Scores, embedder: str, limit: int) -> list[int]:
    """Return the ids of the memories that may have changed the fact asked for, best first.

    People often give news only by its consequences, which no model can be sure of. These are the
    later memories that report some change and are nearest in meaning, to the fact and the question.
    """
    if (to_query := index.cosines(query)) is None:
        return []
    is_plain_fact = index["states_fact"] & index["has_vector"] & (index["news"] < ITSELF_NEWS)
    fit = np.maximum(to_query, BY_KEY * index.key_cosines(query)) * is_plain_fact
    if fit.max(initial=0) < ASKED_FOR:
        return []
    fact = int(fit.argmax())
    is_later = index["sequence"] > index["sequence"][fact]
    is_theirs = index["speaker"] == index["speaker"][fact]
    slots = np.flatnonzero(
        is_later & is_theirs & index["has_vector"] & (index["news"] >= LEAST_NEWS)
    )
    to_fact = index.vectors[slots] @ index.vectors[fact]
    slots = slots[(to_fact < PARAPHRASE) | (index["news"][slots] >= ITSELF_NEWS / 2)]
    # What all memories have in common, such as their speaker's name, would favour the short ones.
    usual = index.vectors.sum(axis=0) / index["has_vector"].sum()
    scores = index.vectors[slots] @ towards_news(index.vectors[fact] + query - usual, embedder)
    scores += BY_NEWS * np.log(index["news"][slots]) + BY_IMPORTANCE * index["importance"][slots]
    best = np.argsort(-scores)[:limit]
    is_likely = (np.arange(len(best)) < ALWAYS_OFFERED) | (
        index["news"][slots[best]] >= LIKELY_NEWS
    )
    is_near = scores[best] >= scores.max(initial=0) - NEWS_MARGIN
    return list(index["id"][slots[best[is_likely & is_near]]].tolist())
