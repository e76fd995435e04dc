"""One character's memories, laid out for ranking. Built once, then only read."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from core.text.words import UNSPACED_RUN

Scores = NDArray[np.float32]

K1, B = 1.2, 0.5  # BM25: how soon repeats stop counting, and how much length is held against a text
SHORTEST_PART = 4  # letters in one part of a compound
LINKS = 3


@dataclass(frozen=True, slots=True)
class Document:
    id: int
    revision: int
    memory_id: UUID
    sequence: int
    scene: int | None
    speaker: UUID | None
    learned_at: int
    month: int
    importance: int
    terms: Counter[str]
    names: frozenset[str]  # those of its terms that only name someone or something
    compounding: bool  # written in a language that joins its nouns
    vector: Scores | None


class Index:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = docs = sorted(documents, key=lambda doc: (doc.sequence, doc.id))
        self.size = len(docs)
        self.positions = {doc.id: position for position, doc in enumerate(docs)}
        self.lengths = np.array([doc.terms.total() for doc in docs], dtype=np.float32)
        self.importances = np.array([doc.importance for doc in docs], dtype=np.float32)
        self.times = np.array([doc.learned_at for doc in docs], dtype=np.int64)
        self.months = np.array([doc.month for doc in docs], dtype=np.int8)
        # A memory from no scene is a scene to itself.
        scenes = [-doc.id if doc.scene is None else doc.scene for doc in docs]
        self.scenes = np.unique(np.array(scenes, dtype=np.int64), return_inverse=True)[1]

        self.lines_of: dict[UUID, list[int]] = defaultdict(list)
        self.postings: dict[str, list[int]] = defaultdict(list)
        for position, doc in enumerate(docs):
            if doc.speaker:
                self.lines_of[doc.speaker].append(position)
            for term in doc.terms:
                self.postings[term].append(position)
        self.lines_of, self.postings = dict(self.lines_of), dict(self.postings)
        self._links: dict[int, list[UUID]] = {}

    @cached_property
    def vectors(self) -> tuple[NDArray[np.intp], Scores]:
        """The positions of the memories that have a vector, and those vectors."""
        found = {n: doc.vector for n, doc in enumerate(self.documents) if doc.vector is not None}
        return np.array(list(found), dtype=np.intp), np.array(list(found.values()), np.float32)

    def blank(self) -> Scores:
        return np.zeros(self.size, dtype=np.float32)

    def rarity(self, term: str) -> float:
        holders = len(self.postings.get(term, ()))
        return math.log(1 + (self.size - holders + 0.5) / (holders + 0.5))

    def bm25(self, term: str) -> tuple[list[int], Scores]:
        positions = self.postings.get(term, [])
        counts = np.array([self.documents[n].terms[term] for n in positions], dtype=np.float32)
        damping = K1 * (1 - B + B * self.lengths[positions] / max(self.lengths.mean(), 1))
        return positions, self.rarity(term) * counts * (K1 + 1) / (counts + damping)

    @cached_property
    def _compounding_terms(self) -> frozenset[str]:
        return frozenset(term for doc in self.documents if doc.compounding for term in doc.terms)

    @cached_property
    def _long_terms(self) -> list[str]:
        return [term for term in self.postings if len(term) > SHORTEST_PART and term.isalpha()]

    def relatives(self, term: str) -> Iterator[str]:
        """Compounds that hold this term, and the parts that it is a compound of."""
        if len(term) < SHORTEST_PART or not term.isalpha():
            return
        for other in self._long_terms:
            if len(other) >= len(term) + 3 and term in other:
                leads = len(term) > SHORTEST_PART and other.startswith(term)
                if leads or other in self._compounding_terms:
                    yield other
        for cut in range(3, min(len(term), 40) - 2):
            for part in (term[:cut], term[cut:]):
                if len(part) >= SHORTEST_PART and part in self._compounding_terms:
                    yield part

    def associations(self, remembrance_id: int) -> list[UUID]:
        """The few memories that share the most uncommon words with this one."""
        if (position := self.positions.get(remembrance_id)) is None:
            return []
        if position not in self._links:
            self._links[position] = self._associate(position)
        return self._links[position]

    def _associate(self, position: int) -> list[UUID]:
        document, uncommon = self.documents[position], min(50, max(4, self.size // 20))
        shared: dict[int, list[str]] = defaultdict(list)
        for term in document.terms:
            lone_character = len(term) == 1 and UNSPACED_RUN.match(term)
            if len(holders := self.postings[term]) <= uncommon and not lone_character:
                for other in holders:
                    shared[other].append(term)
        # One word in common is chance, and so are any number of names.
        akin = [
            (-sum(map(self.rarity, found)), other)
            for other, found in shared.items()
            if other != position and len(found) > 1 and not document.names.issuperset(found)
        ]
        return [self.documents[other].memory_id for _score, other in sorted(akin)[:LINKS]]
