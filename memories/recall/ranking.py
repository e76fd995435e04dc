"""Adds the signals up, and picks the best of the memories that match at all."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import numpy as np

from core.text.words import unspaced_terms
from memories.recall.asking import Asking, Mask
from memories.recall.index import NOBODY, REACH
from memories.recall.signals import WEIGHTS, Signal
from worlds.calendar import DAY

RESTATED = 0.4  # the share of their words from which two memories say the same kind of thing
COMPARED = 10
LONGEST_PAUSE = DAY  # within one exchange


class Ranking:
    def __init__(self, asking: Asking, weights: Mapping[Signal, float] = WEIGHTS) -> None:
        self.asking, self.index = asking, asking.index
        self.scores = self.index.blank()
        for signal, weight in weights.items():
            if (scores := signal(asking)) is not None:
                self.scores += np.float32(weight) * scores
        is_dated = asking.is_from_then | asking.speaks_of_then
        self.is_direct = ((asking.by_keywords > 0) | asking.is_akin | is_dated) & self.index[
            "is_held"
        ]
        self.is_beside_match = self._beside_match()
        self.superseding: set[int] = set()

    def best(self, limit: int) -> list[int]:
        """Slots. No nudge makes a match: without one, the answer is empty."""
        candidates = np.flatnonzero(self.is_direct | self.is_beside_match)
        wanted = max(limit, COMPARED)
        if len(candidates) > wanted:
            least = np.partition(self.scores[candidates], -wanted)[-wanted]
            candidates = candidates[self.scores[candidates] >= least]
        newest_first = candidates[::-1]  # so that the newer wins a tie
        best = newest_first[np.argsort(-self.scores[newest_first], kind="stable")[:wanted]].tolist()
        return self._latest_word_first(best)[:limit]

    def words_in(self, slot: int) -> list[str]:
        matches = self.asking.matches
        return [match.keyword.label for match in matches if _has(match.slots, slot)]

    def _beside_match(self) -> Mask:
        """Only in an exchange does a line lean on the ones around it for its meaning."""
        is_speech, found = self.index["speaker"] != NOBODY, self.asking.nowhere
        matching, times = np.flatnonzero(self.is_direct), self.index["learned_at"]
        for distance in (*range(-REACH, 0), *range(1, REACH + 1)):
            beside = self.asking.layout.neighbours[distance][matching]
            exists = beside < self.index.slots
            here, there = matching[exists], beside[exists]
            is_prompt = np.abs(times[here] - times[there]) <= LONGEST_PAUSE
            found[there[(is_speech[here] | is_speech[there]) & is_prompt]] = True
        return found

    def _latest_word_first(self, best: list[int]) -> list[int]:
        """Of "she serves the Baron" and a later "she serves the Queen", the later goes first."""
        if self.asking.question.periods:
            return best
        terms = {slot: _unpaired(self.index.terms[slot]) for slot in best[:COMPARED]}
        times = self.index["learned_at"]
        for upper, lower in combinations(range(len(terms)), 2):
            one, other = best[upper], best[lower]
            shared = len(terms[one] & terms[other])
            is_alike = shared >= RESTATED * (len(terms[one]) + len(terms[other]) - shared)
            if is_alike and times[other] > times[one] and self._says_as_much(other, one):
                best[upper], best[lower] = other, one
                self.scores[[one, other]] = self.scores[[other, one]]
                self.superseding.add(other)
        return best

    def _says_as_much(self, slot: int, other: int) -> bool:
        theirs = _unpaired(self.words_in(other))
        return bool(theirs) and theirs <= _unpaired(self.words_in(slot))


def _unpaired(terms: Iterable[str]) -> set[str]:
    """Chinese is compared by characters: a word put in between breaks the pairs around it."""
    return {part for term in terms for part in (term if any(unspaced_terms(term)) else [term])}


def _has(sorted_slots: np.ndarray, slot: int) -> bool:
    position = int(sorted_slots.searchsorted(slot))
    return position < len(sorted_slots) and bool(sorted_slots[position] == slot)
