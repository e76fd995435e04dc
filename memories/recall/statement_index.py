"""Indexes what every memory in a simulation states, whoever holds it. It is for authors only."""

import math
import threading
import unicodedata
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max

from analysis import Analysis, overlap
from analysis.overlap import SentenceTerms
from analysis.text.language_detection import detect
from core.batches import in_batches
from memories.analyses import COLUMNS, StoredText, analyses_of
from worlds.directory import Directory

MAX_MEMORIES = 50_000  # This limits one simulation's index, and all cached ones together.
MAX_TERM_FREQUENCY = 300  # A word that more memories have is too common to search by.


class IndexedMemory(NamedTuple):
    sequence: int
    speaker: UUID | None
    sentences: list[SentenceTerms]
    terms: frozenset[str]


class StatementIndex:
    def __init__(self) -> None:
        self.records: dict[UUID, IndexedMemory] = {}
        self.postings: dict[str, set[UUID]] = defaultdict(set)
        self.spoken_by: dict[str, set[UUID]] = defaultdict(set)  # The keys are people's terms.
        self.lock = threading.Lock()
        self._minds: set[tuple[UUID, UUID]] = set()
        self._revision = -1

    def near(self, terms: frozenset[str], least: int = 2) -> list[UUID]:
        """Return the memories that have `least` or more of these terms, the rarest terms first."""
        scores: Counter[UUID] = Counter()
        rarest = sorted(terms & self.postings.keys(), key=lambda term: len(self.postings[term]))
        uncommon = [term for term in rarest if len(self.postings[term]) <= MAX_TERM_FREQUENCY]
        for term in uncommon or rarest[:1]:
            weight = round(100 * math.log(1 + len(self.records) / len(self.postings[term])))
            scores.update(dict.fromkeys(self.postings[term], weight))
        found = (pk for pk in scores if len(terms & self.records[pk].terms) >= least)
        return sorted(found, key=lambda pk: (-scores[pk], self.records[pk].sequence))

    def refresh(self, directory: Directory) -> None:
        simulation = directory.simulation
        minds = set(simulation.minds.values_list("version", "epoch"))
        if minds == self._minds:
            return
        revision = simulation.remembrances.aggregate(last=Max("revision", default=0))["last"]
        atoms = simulation.atoms.order_by("-event__sequence")
        if {epoch for _version, epoch in self._minds} <= {epoch for _version, epoch in minds}:
            revised = simulation.remembrances.filter(revision__gt=self._revision)
            ids = list(atoms.filter(pk__in=revised.values("atom")).values_list("pk", flat=True))
        else:  # Something was deleted.
            ids = list(atoms.values_list("pk", flat=True))
            for gone in self.records.keys() - set(ids):
                self._remove(gone)
        for batch in in_batches(ids[:MAX_MEMORIES]):
            rows = list(atoms.filter(pk__in=batch).values_list("pk", "event__sequence", *COLUMNS))
            analyses = analyses_of((StoredText(*row[2:]) for row in rows), directory)
            for (pk, sequence, *_text), analysis in zip(rows, analyses, strict=True):
                self._put(pk, sequence, analysis)
        self._minds, self._revision = minds, revision

    def _put(self, pk: UUID, sequence: int, analysis: Analysis) -> None:
        if pk in self.records:
            self._remove(pk)
        terms = frozenset(term for statement in analysis.sentences for term in statement.terms)
        self.records[pk] = IndexedMemory(sequence, analysis.speaker, analysis.sentences, terms)
        for term in terms:
            self.postings[term].add(pk)
        if analysis.speaker:
            self.spoken_by[overlap.PERSON + analysis.speaker.hex].add(pk)

    def _remove(self, pk: UUID) -> None:
        if speaker := self.records[pk].speaker:
            self.spoken_by[overlap.PERSON + speaker.hex].discard(pk)
        for term in self.records.pop(pk).terms:
            self.postings[term].discard(pk)
            if not self.postings[term]:
                del self.postings[term]


_indexes: OrderedDict[tuple[UUID, str], StatementIndex] = OrderedDict()
_lock = threading.Lock()


@contextmanager
def statement_index_of(directory: Directory) -> Iterator[StatementIndex]:
    """Yield the up-to-date index. It is rebuilt when a name in the world has changed."""
    key = (directory.simulation.pk, directory.digest)
    with _lock:
        index = _indexes.get(key) or StatementIndex()
        for stale in [other for other in _indexes if other[0] == key[0]]:
            del _indexes[stale]
        while sum(len(cached.records) for cached in _indexes.values()) > MAX_MEMORIES:
            _indexes.popitem(last=False)
        _indexes[key] = index
    with index.lock:
        index.refresh(directory)
        yield index


def drop(simulations: Container[UUID]) -> None:
    with _lock:
        for key in [key for key in _indexes if key[0] in simulations]:
            del _indexes[key]


def stated_in(text: StoredText, directory: Directory) -> list[SentenceTerms]:
    return analyses_of([text], directory)[0].sentences


def words_in(text: str, directory: Directory) -> dict[str, str]:
    """Map each term of a text to the word as written."""
    text = directory.spell_out(unicodedata.normalize("NFC", text))
    lang = detect(text, directory.simulation.world.language)
    names = overlap.named_terms(directory.names.mentions(text, any_case=text.islower()))
    return dict(overlap.terms_in(text, names, lang))
