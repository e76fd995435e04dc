"""Asks a model whether a line relies on one of the nearest memories that its speaker lacks."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import islice
from uuid import UUID

import numpy as np

from analysis import Analysis
from analysis.meaning.premises import Utterance
from analysis.meaning.reliance import RelianceJudge
from analysis.overlap import LEAST_SHARED, PERSON, THING, SentenceTerms, weight
from analysis.text.names import replace_mentions
from analysis.text.sentences import sentences
from core import embedder
from memories.attribution import words_of
from memories.models import MemoryAtom
from memories.recall.statement_index import IndexedMemory, StatementIndex
from stories.continuity.by_words import Suspicion, distinctive_before
from worlds.directory import Directory
from worlds.models import Turn

NEWEST = 20_000  # Only so many memories are compared by their meaning.
BY_MEANING, BY_WORDS = 3, 3  # So many memories are found in each way.
NEAR = 0.2  # A memory with a lesser cosine is found only by its words.
MAX_SENTENCES = 12  # So many of a line's sentences are read.
# A sentence is suspect from these probabilities on. Whoever has never heard of someone can say
# little about them.
SUSPECT, ABOUT_A_STRANGER = 0.7, 0.1
OBVIOUS, EXPLAINS = 0.97, 0.5  # From the first on, even what was no secret is warned of.
WEIGHTY = 5  # Short of that, a memory needs this importance.
GRAVE = 7
LEEWAY = 0.03  # What explains a line may be so much less like it than the suspected source.


class EntailmentCheck:
    def __init__(self, directory: Directory, judge: RelianceJudge) -> None:
        self.directory, self.judge = directory, judge
        self._utterances: dict[UUID, Utterance] = {}

    def suspicions(
        self,
        line: Turn,
        analysis: Analysis,
        index: StatementIndex,
        holds: Callable[[UUID], bool],
    ) -> list[Suspicion]:
        """Return each sentence's likeliest source, unless one that the speaker `holds` would do."""
        texts = sentences(unicodedata.normalize("NFC", line.body))
        by_meaning, is_distinctive = self._by_meaning(line), distinctive_before(line, index)
        found = []
        for text, said in islice(zip(texts, analysis.sentences, strict=False), MAX_SENTENCES):
            named = {t for t in said.terms if t[0] in (PERSON, THING)} - {_term_of(line.speaker_id)}
            is_tied = partial(_is_tied, said, named, is_distinctive)
            earlier = [
                [
                    pk
                    for pk in way
                    if (r := index.records.get(pk))
                    and r.sequence < line.sequence
                    and (pk in self._grave or is_tied(r))
                ]
                for way in (by_meaning, index.near(said.terms))
            ]
            words = self.utterance(text, line.speaker_id)
            is_stranger = not said.asks and any(
                not _has_heard_of(term, line, index, holds) for term in named
            )
            least = ABOUT_A_STRANGER if is_stranger else SUSPECT
            if relied := self._source(words, earlier, holds, least):
                source, is_obvious = relied[0], is_stranger or relied[1] >= OBVIOUS
                found.append(Suspicion(line, [source], said.terms, {source}, is_obvious, WEIGHTY))
        return found

    def _source(
        self,
        said: Utterance,
        earlier: list[list[UUID]],
        holds: Callable[[UUID], bool],
        least: float,
    ) -> tuple[UUID, float] | None:
        lacking = _first_of([[pk for pk in way if not holds(pk)] for way in earlier])
        if (found := self.judge.likeliest(said, self._sources(lacking), least=least)) is None:
            return None
        known = self._sources(_first_of([list(filter(holds, way)) for way in earlier]))
        if self.judge.likeliest(
            said, known, least=min(found.chance, EXPLAINS), near=found.likeness - LEEWAY
        ):
            return None
        return lacking[found.source], found.chance

    def utterance(self, text: str, speaker: UUID | None) -> Utterance:
        """Return a text with everyone under their title, as the model knows no aliases."""
        mentions, nodes = self.directory.names.mentions(text), self.directory.nodes
        words = replace_mentions(text, mentions, lambda node: node.title)
        return Utterance(words, nodes[speaker].title if speaker in nodes else None)

    def _sources(self, ids: Sequence[UUID]) -> list[Utterance]:
        missing = MemoryAtom.objects.filter(pk__in=set(ids) - self._utterances.keys())
        for atom in missing.select_related("event", "speaker").defer("embedding", "analysis"):
            self._utterances[atom.pk] = self.utterance(words_of(atom), atom.speaker_id)
        return [self._utterances.get(pk, Utterance("")) for pk in ids]

    def _by_meaning(self, line: Turn) -> list[UUID]:
        ids, turns, vectors = self._vectors
        if line.pk not in turns:
            return []
        cosines = vectors @ vectors[turns[line.pk]]
        near = np.flatnonzero(cosines >= NEAR)
        return [ids[n] for n in near[np.argsort(-cosines[near])]]

    @cached_property
    def _grave(self) -> set[UUID]:
        """Return the memories that are no pleasantries, whatever words a line uses for them."""
        rows = self.directory.simulation.remembrances.filter(importance__gte=GRAVE)
        return set(rows.values_list("atom", flat=True))

    @cached_property
    def _vectors(self) -> tuple[list[UUID], dict[UUID, int], embedder.Vectors]:
        """Return the memories' ids, the row of each entry, and the vectors."""
        engine = embedder.current(self.directory.language)
        atoms = self.directory.simulation.atoms.filter(embedder=engine.name if engine else "")
        newest = atoms.exclude(embedding=None).order_by("-event__sequence")[:NEWEST]
        rows = list(newest.values_list("pk", "event__turn", "embedding"))
        vectors = np.array([embedder.from_bytes(bytes(row[2] or b"")) for row in rows], np.float32)
        return [row[0] for row in rows], {row[1]: n for n, row in enumerate(rows)}, vectors


def _first_of(ways: list[list[UUID]]) -> list[UUID]:
    return list(dict.fromkeys([*ways[0][:BY_MEANING], *ways[1][:BY_WORDS]]))


def _is_tied(
    said: SentenceTerms,
    named: set[str],
    is_distinctive: Callable[[str], bool],
    memory: IndexedMemory,
) -> bool:
    """Tell whether they share something particular. The model finds all pleasantries alike."""
    if not named.isdisjoint({*memory.terms, _term_of(memory.speaker)}):
        return True
    others = (each for each in memory.sentences if said.own.isdisjoint(each.own))
    shared = ({t for t in said.terms & each.terms if t[0] != PERSON} for each in others)
    return any(weight(frozenset(c)) >= LEAST_SHARED and any(map(is_distinctive, c)) for c in shared)


def _has_heard_of(
    term: str, line: Turn, index: StatementIndex, holds: Callable[[UUID], bool]
) -> bool:
    """Tell whether a line's speaker remembers someone, or has heard others speak of them."""
    return any(
        record.speaker != line.speaker_id
        and (term in record.terms or term == _term_of(record.speaker))
        and holds(pk)
        for pk, record in index.records.items()
    )


def _term_of(character: UUID | None) -> str:
    return PERSON + character.hex if character else ""
