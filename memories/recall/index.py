"""One character's memories, laid out for ranking, and extended in place as they change.

Each memory has a slot, in the order of its id. However an index came about, all at once or write
by write, it ranks the same.
"""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.recall.vocabulary import Vocabulary

Scores = NDArray[np.float32]
Slots = NDArray[np.intp]

K1, B = 1.2, 0.5  # These are BM25's term saturation and length normalisation.
REACH = 2  # So many neighbours on each side count.
GROWTH = 1.25
NOBODY = -1


class RankingFields(NamedTuple):
    """What ranking and the context need to know of a memory, besides its words."""

    sequence: int
    scene: int  # A memory without a scene gets a negative number of its own.
    learned_at: int
    refers_from: int = 0  # This is the time that it speaks of, if any.
    refers_until: int = 0
    importance: float = 5
    salience: float = 0.5
    proper_names: float = 0
    tells_time: bool = False
    asks: bool = False
    ends_asking: bool = False
    tells_change: bool = False
    turn: int = 0  # This comes from `turn_key`.
    emotional_weight: float = 5
    is_long_term: bool = False
    is_pinned: bool = False
    is_standing: bool = False
    is_compressed: bool = False
    is_trauma: bool = False
    fact: int = 0  # Memories that state the same one fact, and no other, have the same.
    states_fact: bool = False
    has_statement: bool = False  # This counts the doubtful ones too.
    news: float = 0  # This is the probability that it tells of a lasting change.


@dataclass(frozen=True, slots=True)
class Document:
    id: int
    facts: RankingFields
    terms: Counter[str]
    speaker: UUID | None = None
    is_compounding: bool = False  # Its language joins nouns into compounds.
    vector: Scores | None = None
    about: tuple[UUID, ...] = ()
    triggers: tuple[str, ...] = ()
    keys: tuple[Scores, ...] = ()  # These are the vectors of its statements.


_TYPES = {int: np.int64, float: np.float32, bool: np.bool_}
COLUMNS: dict[str, Any] = {
    **{name: _TYPES[kind] for name, kind in RankingFields.__annotations__.items()},
    "id": np.int64,
    "speaker": np.int32,
    "length": np.float32,
    "new_words": np.float32,  # This counts the terms that no earlier memory has.
    "is_held": np.bool_,
    "has_vector": np.bool_,
}


class Index:
    def __init__(self) -> None:
        self.slots = 0  # This includes the slots of forgotten memories.
        self.vocabulary = Vocabulary()
        self.terms: list[tuple[str, ...]] = []
        self.about: list[tuple[UUID, ...]] = []
        self.triggers: dict[int, tuple[str, ...]] = {}  # These are keyed by slot.
        self._keys: dict[int, tuple[Scores, ...]] = {}  # So are these.
        self.rows: dict[int, Any] = {}  # This caches fetched remembrances by id.
        self.basis: object = None  # The cached rows are valid while this stays the same.
        self.speakers: dict[UUID | None, int] = {None: NOBODY}
        self.lines: Counter[int] = Counter()  # This counts each speaker's lines.
        self._postings: dict[str, tuple[array, array]] = {}  # Each has sorted slots and counts.
        self._first: dict[str, int] = {}  # This is the earliest slot that has each term.
        self._columns = {name: np.zeros(0, kind) for name, kind in COLUMNS.items()}
        self._vectors = np.zeros((0, 0), np.float32)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.slots]

    @property
    def size(self) -> int:
        return self.lines.total()

    def slot_of(self, remembrance_id: int) -> int | None:
        slot = int(np.searchsorted(self["id"], remembrance_id))
        return slot if slot < self.slots and self["id"][slot] == remembrance_id else None

    def about_each(self, remembrance_ids: Iterable[int]) -> dict[int, tuple[UUID, ...]]:
        ids = list(remembrance_ids)
        slots = np.searchsorted(self["id"], ids).tolist()
        return {pk: self.about[slot] for pk, slot in zip(ids, slots, strict=True)}

    def has_lines(self, speaker: UUID) -> int:
        return self.lines[self.speakers[speaker]] if speaker in self.speakers else 0

    def make_room(self, remembrance_ids: Iterable[int]) -> bool:
        """Give each new id an empty slot. Return False if one would belong in the middle."""
        ids = np.sort(np.fromiter(remembrance_ids, np.int64))
        places = np.searchsorted(self["id"], ids)
        is_new = places == self.slots
        if (self["id"][places[~is_new]] != ids[~is_new]).any():
            return False
        new, first = ids[is_new], self.slots
        if (needed := first + len(new)) > len(self._columns["id"]):
            room = math.ceil(needed * GROWTH)
            self._columns = {name: _enlarged(self[name], room) for name in COLUMNS}
            self._vectors = _enlarged(self._vectors[:first], room)
        self.slots, self._columns["id"][first:needed] = needed, new
        self.terms += [()] * len(new)
        self.about += [()] * len(new)
        self.__dict__.pop("layout", None)
        return True

    def put(self, documents: Iterable[Document]) -> None:
        """Add or replace memories. Those without a slot come after the last."""
        listed = list(documents)
        ids = [document.id for document in listed]
        self.make_room(ids)
        for slot, document in zip(np.searchsorted(self["id"], ids).tolist(), listed, strict=True):
            self._clear_slot(slot)
            self._fill_slot(slot, document)

    def remove(self, remembrance_ids: Iterable[int]) -> None:
        for slot in map(self.slot_of, remembrance_ids):
            if slot is not None:
                self._clear_slot(slot)
        self.__dict__.pop("layout", None)

    def newest(self, among: NDArray[np.bool_], limit: int, *, by: str = "") -> list[int]:
        """Return the ids of held memories, newest first, or highest first in the column `by`."""
        slots = np.flatnonzero(among & self["is_held"])
        keys = ["sequence", "learned_at", *filter(None, [by])]
        order = np.lexsort([self[key][slots] for key in keys])[::-1][:limit]
        return list(self["id"][slots[order]].tolist())

    def is_from(self, turn_ids: Iterable[UUID]) -> NDArray[np.bool_]:
        keys = np.sort(np.fromiter(map(turn_key, turn_ids), np.int64))
        if not len(keys):
            return np.zeros(self.slots, np.bool_)
        return np.asarray(keys[keys.searchsorted(self["turn"]) % len(keys)] == self["turn"])

    def blank(self) -> Scores:
        return np.zeros(self.slots, np.float32)

    def count(self, term: str) -> int:
        return len(self._postings[term][0]) if term in self._postings else 0

    def rarity(self, term: str) -> float:
        return rarity(self.count(term), self.size)

    def postings(self, term: str) -> tuple[Slots, Scores]:
        slots, counts = self._postings.get(term, ((), ()))
        return np.array(slots, np.intp), np.array(counts, np.float32)

    def saturated(self, slots: Slots, counts: Scores) -> Scores:
        """Return BM25's term frequency score for these counts in these memories."""
        damping = K1 * (1 - B + B * self["length"][slots] / self.layout.mean_length)
        return np.asarray(counts * (K1 + 1) / (counts + damping), np.float32)

    def cosines(self, vector: Scores) -> Scores | None:
        """Return each memory's cosine with the vector, which is zero if it has no vector."""
        fits = self._vectors.shape[1] == len(vector)
        return self._vectors[: self.slots] @ vector if fits else None

    @property
    def vectors(self) -> Scores:
        return self._vectors[: self.slots]

    def key_cosines(self, vector: Scores) -> Scores:
        """Return each memory's best cosine among its statements, or zero if it has none."""
        best, (slots, keys) = self.blank(), self._key_table
        if len(slots) and keys.shape[1] == len(vector):
            np.maximum.at(best, slots, keys @ vector)
        return best

    @cached_property
    def _key_table(self) -> tuple[Slots, Scores]:
        slots = [slot for slot, keys in self._keys.items() for _key in keys]
        return np.array(slots, np.intp), np.array(
            [key for keys in self._keys.values() for key in keys]
        )

    @cached_property
    def layout(self) -> "SceneLayout":
        return SceneLayout(self)

    def _clear_slot(self, slot: int) -> None:
        columns = self._columns
        if not columns["is_held"][slot]:
            return
        for term in self.terms[slot]:
            slots, counts = self._postings[term]
            position = bisect_left(slots, slot)
            del slots[position], counts[position]
            if not slots:
                del self._postings[term], self._first[term]
                self.vocabulary.forget(term)
            elif self._first[term] == slot:
                self._first[term] = slots[int(columns["sequence"][slots].argmin())]
                columns["new_words"][self._first[term]] += 1
        self.terms[slot] = ()
        self.triggers.pop(slot, None)
        if self._keys.pop(slot, None):
            self.__dict__.pop("_key_table", None)
        self.rows.pop(columns["id"].item(slot), None)
        self.lines[int(columns["speaker"][slot])] -= 1
        columns["is_held"][slot] = columns["has_vector"][slot] = False
        self._vectors[slot] = 0

    def _fill_slot(self, slot: int, document: Document) -> None:
        speaker = self.speakers.setdefault(document.speaker, len(self.speakers))
        self.lines[speaker] += 1
        self.terms[slot] = self.vocabulary.learn(document.terms, document.is_compounding)
        self.about[slot] = document.about
        if document.triggers:
            self.triggers[slot] = document.triggers
        if document.keys:
            self._keys[slot] = document.keys
            self.__dict__.pop("_key_table", None)
        values = {
            **document.facts._asdict(),
            "id": document.id,
            "speaker": speaker,
            "length": document.terms.total(),
            "new_words": self._add_postings(slot, document),
            "is_held": True,
            "has_vector": self._store_vector(slot, document.vector),
        }
        for name, value in values.items():
            self._columns[name][slot] = value

    def _add_postings(self, slot: int, document: Document) -> int:
        """Index a document's terms, and return how many of them no earlier turn has."""
        new_words, turns, own = 0, self._columns["sequence"], (document.facts.sequence, slot)
        for term, count in document.terms.items():
            if (posting := self._postings.get(term)) is None:
                posting = self._postings[term] = (array("i"), array("f"))
            if (first := self._first.get(term)) is None or own < (turns.item(first), first):
                new_words, self._first[term] = new_words + 1, slot
                if first is not None:
                    self._columns["new_words"][first] -= 1
            slots, counts = posting
            position = len(slots) if not slots or slots[-1] < slot else bisect_left(slots, slot)
            slots.insert(position, slot)
            counts.insert(position, count)
        return new_words

    def _store_vector(self, slot: int, vector: Scores | None) -> bool:
        if vector is not None and not self._vectors.shape[1]:
            self._vectors = np.zeros((len(self._vectors), len(vector)), np.float32)
        fits = vector is not None and len(vector) == self._vectors.shape[1]
        self._vectors[slot] = vector if fits else 0
        return fits


class SceneLayout:
    """Which memory follows which in a scene, among those that are held."""

    def __init__(self, index: Index) -> None:
        held = np.flatnonzero(index["is_held"])
        keys = (index["scene"][held] << 32) + index["sequence"][held]
        order = held[np.argsort(keys, kind="stable")]
        begins = np.diff(index["scene"][order], prepend=0) != 0
        numbers = np.cumsum(begins) - 1
        self.scene_count = int(begins.sum())
        self.mean_length = max(1.0, float(index["length"][held].sum()) / max(1, len(held)))
        self.scenes = np.zeros(index.slots, np.intp)
        self.scenes[order] = numbers
        self.position = index.blank()  # This is the position in its scene.
        self.position[order] = np.arange(len(order)) - np.flatnonzero(begins)[numbers]
        # Where there is no neighbour, it is the slot after the last, whose score is always zero.
        self.neighbours: dict[int, Slots] = {}
        for distance in range(1, REACH + 1):
            together = numbers[:-distance] == numbers[distance:]
            earlier, later = order[:-distance][together], order[distance:][together]
            for step, here, there in [(distance, earlier, later), (-distance, later, earlier)]:
                self.neighbours[step] = np.full(index.slots, index.slots)
                self.neighbours[step][here] = there

    def beside(self, scores: NDArray[Any], distance: int) -> NDArray[Any]:
        """Return, for each memory, the score of its neighbour at this distance."""
        return np.append(scores, np.zeros(1, scores.dtype))[self.neighbours[distance]]


def node_term(node_id: UUID) -> str:
    """Return the term for a node, by whichever name it was mentioned."""
    return f"@{node_id.hex}"


def turn_key(turn_id: UUID) -> int:
    """Return the low bits of an entry's id, which fit one column. The high bits are a time."""
    return turn_id.int % 2**63


def rarity(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def _enlarged(values: NDArray[Any], room: int) -> NDArray[Any]:
    larger = np.zeros((room, *values.shape[1:]), values.dtype)
    larger[: len(values)] = values
    return larger
