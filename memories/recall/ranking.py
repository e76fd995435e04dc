"""Adds the signals up, and picks the best of the memories that match at all."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from memories.recall.associations import ITSELF_NEWS, PARAPHRASE, restates, unpaired
from memories.recall.index import NOBODY, REACH, Slots
from memories.recall.query import Mask, QueryMatcher
from memories.recall.scores import KEYWORD_WEIGHTS, WEIGHTS, Signal
from worlds.calendar import DAY

TOP_COMPARED = 10
OFTEN, SHORT = 3, 16  # These are numbers of wordings and of terms.
MANY, OUTSTANDING = 100, 1.5  # These are a number of memories, and standard deviations.
MAX_PAUSE = DAY  # Lines further apart than this are not one exchange.


class Ranking:
    def __init__(
        self, matcher: QueryMatcher, weights: Mapping[Signal, float] | None = None
    ) -> None:
        self.matcher, self.index = matcher, matcher.index
        self.scores = self.index.blank()
        weights = weights or (WEIGHTS if matcher.question.is_embedded else KEYWORD_WEIGHTS)
        for signal, weight in weights.items():
            if (scores := signal(matcher)) is not None:
                self.scores += np.float32(weight) * scores
        is_dated = matcher.is_from_then | matcher.speaks_of_then
        is_match = (matcher.by_keywords > 0) | matcher.is_akin | is_dated
        self.is_direct = is_match & self.index["is_held"]
        self.is_beside_match = self._beside_match()
        self.superseding: set[int] = set()

    def best(self, limit: int, unwanted: Mask | None = None) -> list[int]:
        """Return the best slots. Only matches and what is near them count, whatever they score."""
        candidates = np.flatnonzero(self.is_direct | self.is_beside_match | self._runners_up())
        candidates = candidates if unwanted is None else candidates[~unwanted[candidates]]
        wanted = max(limit, TOP_COMPARED)
        candidates = self._without_repeats(candidates)
        if len(candidates) > wanted:
            least = np.partition(self.scores[candidates], -wanted)[-wanted]
            candidates = candidates[self.scores[candidates] >= least]
        by_turn = np.argsort(self.index["sequence"][candidates], kind="stable")
        newest_first = candidates[by_turn[::-1]]  # The newer wins a tie.
        best = newest_first[np.argsort(-self.scores[newest_first], kind="stable")[:wanted]].tolist()
        return self._promote_updates(best)[:limit]

    def _runners_up(self) -> Mask:
        """Mark what stands out by its meaning among many memories, once anything matches at all."""
        if self.index.size < MANY or not self.is_direct.any():
            return self.matcher.nowhere
        return np.asarray((self.matcher.by_meaning >= OUTSTANDING) & self.index["has_vector"])

    def _without_repeats(self, slots: Slots) -> Slots:
        """Keep one short wording of a fact that was told often, so that it crowds out nothing."""
        index = self.index
        short = slots[(index["length"][slots] <= SHORT) & (index["news"][slots] < ITSELF_NEWS)]
        facts, counts = np.unique(index["fact"][short], return_counts=True)
        repeats: list[int] = []
        for fact in facts[(counts >= OFTEN) & (facts != 0)]:
            wordings = short[index["fact"][short] == fact]
            best = wordings[self.scores[wordings].argmax()]
            common = set.intersection(*(set(index.terms[slot]) for slot in wordings))
            # A wording in which no statement was found still has the same words and meaning.
            unread = short[~index["states_fact"][short] & index["has_vector"][short]]
            alike = unread[index.vectors[unread] @ index.vectors[best] >= PARAPHRASE]
            repeats += [
                *wordings[wordings != best],
                *(s for s in alike if common <= {*index.terms[s]}),
            ]
        return np.setdiff1d(slots, repeats).astype(np.intp) if repeats else slots

    def words_in(self, slot: int) -> list[str]:
        matches = self.matcher.matches
        return [match.keyword.label for match in matches if _contains(match.slots, slot)]

    def _beside_match(self) -> Mask:
        """Mark the neighbours of matches in dialog, where a line depends on those around it."""
        is_speech, found = self.index["speaker"] != NOBODY, self.matcher.nowhere
        matching, times = np.flatnonzero(self.is_direct), self.index["learned_at"]
        for distance in (*range(-REACH, 0), *range(1, REACH + 1)):
            beside = self.matcher.layout.neighbours[distance][matching]
            exists = beside < self.index.slots
            here, there = matching[exists], beside[exists]
            is_prompt = np.abs(times[here] - times[there]) <= MAX_PAUSE
            found[there[(is_speech[here] | is_speech[there]) & is_prompt]] = True
        return found

    def _promote_updates(self, best: list[int]) -> list[int]:
        """Put a later "she serves the Queen" before an earlier "she serves the Baron"."""
        question = self.matcher.question
        if question.periods:
            return best
        terms = {slot: unpaired(self.index.terms[slot]) for slot in best[:TOP_COMPARED]}
        times = self.index["learned_at"]
        for upper, lower in combinations(range(len(terms)), 2):
            one, other = best[upper], best[lower]
            if times[other] <= times[one]:
                continue
            is_update = not question.asks_past and self._is_update_of(other, one)
            is_same_kind = is_update or restates(terms[one], terms[other])
            if is_same_kind and self._matches_all_words_of(other, one):
                best[upper], best[lower] = other, one
                self.scores[[one, other]] = self.scores[[other, one]]
                self.superseding.add(other)
        return best

    def _is_update_of(self, slot: int, other: int) -> bool:
        """Tell whether a memory reports a change, and shares more than a name with the other."""
        names = self.matcher.question.people.values()
        topic = set(self.words_in(slot)) - {*names, *(w for n in names for w in n.lower().split())}
        speakers = self.index["speaker"]
        is_same_speaker = speakers[slot] == speakers[other] or not names
        return bool(self.index["tells_change"][slot] and topic and is_same_speaker)

    def _matches_all_words_of(self, slot: int, other: int) -> bool:
        theirs = unpaired(self.words_in(other))
        return bool(theirs) and theirs <= unpaired(self.words_in(slot))


def _contains(sorted_slots: np.ndarray, slot: int) -> bool:
    position = int(sorted_slots.searchsorted(slot))
    return position < len(sorted_slots) and bool(sorted_slots[position] == slot)
