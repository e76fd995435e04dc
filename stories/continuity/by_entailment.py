"""Asks a model whether a line relies on one of the nearest memories that its speaker lacks."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain, islice
from typing import NamedTuple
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
BY_EACH_WAY = 3  # So many memories are found by their meaning, and so many by their words.
NEAR = 0.2  # A memory with a lesser cosine is found only by its words.
LEAST_WORDS = 2  # A sentence with fewer words of substance, such as a greeting, tells nothing.
MAX_SENTENCES = 12  # So many of a line's sentences are read.
# A sentence is suspect by the log odds that it relies on a memory. To those are added their
# likeness, and that its speaker has never heard of someone in it. A long speech has many chances to
# resemble something, so its length counts against it, between these numbers of characters.
BY_LIKENESS, ABOUT_A_STRANGER, BY_LENGTH, LENGTHS = 2, 2, -2.5, (100, 300)
# The model underrates a terse line about a stranger whose source is wordy. That adds the first,
# for a line below the second number of characters and a source above the third.
AS_A_SUMMARY, TERSE, WORDY = 2.5, 150, 80
SUSPECT, OBVIOUS = 3, 3.5  # From the second on, even what was no secret is warned of.
FAINTEST, SUREST = 0.04, 0.99  # The model's probability is taken to lie between these.
EXPLAINS = 0.5  # A memory that the speaker holds needs this probability at most.
WEIGHTY = 5  # Unless it is obvious, a memory needs this importance.
GRAVE = 7
LEEWAY = 0.03  # What explains a line may be so much less like it than the suspected source.


class Lead(NamedTuple):
    text: str
    terms: frozenset[str]
    lacking: list[UUID]  # Its speaker lacks these memories, and holds the next.
    known: list[UUID]
    is_about_a_stranger: bool


class EntailmentCheck:
    def __init__(self, directory: Directory, judge: RelianceJudge) -> None:
        self.directory, self.judge = directory, judge
        self._utterances: dict[UUID, Utterance] = {}

    def leads(
        self,
        line: Turn,
        analysis: Analysis,
        index: StatementIndex,
        holds: Callable[[UUID], bool],
    ) -> list[Lead]:
        """Return each sentence with its nearest memories. No model runs, as the index is locked."""
        texts = sentences(unicodedata.normalize("NFC", line.body))
        by_meaning, is_distinctive = self._by_meaning(line), distinctive_before(line, index)
        found = []
        for text, said in islice(zip(texts, analysis.sentences, strict=False), MAX_SENTENCES):
            if sum(term[0] != PERSON for term in said.terms) < LEAST_WORDS:
                continue
            named = {t for t in said.terms if t[0] in (PERSON, THING)} - {_term_of(line.speaker_id)}
            is_tied = partial(_is_tied, said, named, is_distinctive)
            ways = (by_meaning, index.near(said.terms))

            lacking, known = (
                self._nearest(ways, line, index, is_tied, is_wanted)
                for is_wanted in (lambda pk: not holds(pk), holds)
            )
            is_stranger = not said.asks and any(
                not _has_heard_of(term, line, index, holds) for term in named
            )
            found.append(Lead(text, said.terms, lacking, known, is_stranger))
        return found

    def _nearest(
        self,
        ways: Sequence[list[UUID]],
        line: Turn,
        index: StatementIndex,
        is_tied: Callable[[IndexedMemory], bool],
        is_wanted: Callable[[UUID], bool],
    ) -> list[UUID]:
        def fits(pk: UUID) -> bool:
            if (record := index.records.get(pk)) is None or record.sequence >= line.sequence:
                return False
            return is_wanted(pk) and (pk in self._grave or is_tied(record))

        return list(
            dict.fromkeys(pk for way in ways for pk in islice(filter(fits, way), BY_EACH_WAY))
        )

    def suspicion(self, line: Turn, lead: Lead) -> Suspicion | None:
        """Return a sentence's likeliest source, unless one that its speaker holds would do."""
        said = self.utterance(lead.text, line.speaker_id)
        length = np.log(np.clip(len(line.body), *LENGTHS) / LENGTHS[0])
        prior = ABOUT_A_STRANGER * lead.is_about_a_stranger + BY_LENGTH * length
        near = (SUSPECT - prior - _log_odds(SUREST)) / BY_LIKENESS
        found = self.judge.likeliest(said, self._sources(lead.lacking), least=FAINTEST, near=near)
        if found is None:
            return None
        is_summary = len(line.body) < TERSE and len(found.premise) > WORDY
        prior += AS_A_SUMMARY * (is_summary and lead.is_about_a_stranger)
        if (odds := prior + _log_odds(found.chance) + BY_LIKENESS * found.likeness) < SUSPECT:
            return None
        known, least = self._sources(lead.known), min(found.chance, EXPLAINS)
        if self.judge.likeliest(said, known, least=least, near=found.likeness - LEEWAY):
            return None
        source = lead.lacking[found.source]
        return Suspicion(line, [source], lead.terms, {source}, odds >= OBVIOUS, WEIGHTY)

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


def _log_odds(chance: float) -> float:
    chance = min(chance, SUREST)
    return float(np.log(chance / (1 - chance)))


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
    naming = (
        pk for pk in index.postings.get(term, ()) if index.records[pk].speaker != line.speaker_id
    )
    return any(map(holds, chain(naming, index.spoken_by.get(term, ()))))


def _term_of(character: UUID | None) -> str:
    return PERSON + character.hex if character else ""
