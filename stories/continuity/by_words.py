"""Suspects a line by the uncommon words that it shares with earlier memories.

This is the whole check for a line that no entailment model can read.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple
from uuid import UUID

from analysis import Analysis
from analysis.overlap import ORDINARY, PERSON, THING, SentenceTerms, shared, weight
from memories.recall.statement_index import StatementIndex
from worlds.models import Turn

MAX_MEMORIES_PER_SENTENCE = 40
MAX_SUSPICIONS_PER_SENTENCE = 3
EXPLAINED_SHARE = 0.7  # A memory explains a line if it has this share of the suspect words.
OBVIOUS_TERMS = 3  # This many uncommon words make a match obvious. A name counts as one.
FAMILIAR_SHARE = 0.01  # A word that is in a larger share of all memories gives nothing away.


class Suspicion(NamedTuple):
    turn: Turn
    sources: list[UUID]
    terms: frozenset[str]
    explanations: set[UUID]  # Any of these memories would explain the line. Sources count too.
    is_obvious: bool  # The match is so close that the source need not be a secret.
    least_importance: int = 1  # A source that is less important counts only if it is obvious.


def distinctive_before(line: Turn, index: StatementIndex) -> Callable[[str], bool]:
    """Return a test for whether a term was uncommon until this line."""
    familiar = max(3, int(FAMILIAR_SHARE * len(index.records)))

    @cache
    def is_distinctive(term: str) -> bool:
        earlier = (pk for pk in index.postings[term] if index.records[pk].sequence < line.sequence)
        return term[0] not in (PERSON, ORDINARY) and not any(islice(earlier, familiar, None))

    return is_distinctive


def suspicions(line: Turn, analysis: Analysis, index: StatementIndex) -> Iterator[Suspicion]:
    records, is_distinctive = index.records, distinctive_before(line, index)
    for said in analysis.sentences:
        if not any(map(is_distinctive, said.terms & index.postings.keys())):
            continue
        near = index.near(said.terms, least=min(2, len(said.terms)))
        sources_by_terms: dict[frozenset[str], list[UUID]] = {}
        before = [pk for pk in near if records[pk].sequence < line.sequence]
        for pk in before[:MAX_MEMORIES_PER_SENTENCE]:
            common = max((_shared_terms(said, s) for s in records[pk].sentences), key=len)
            if any(map(is_distinctive, common)):
                sources_by_terms.setdefault(common, []).append(pk)
        for common, sources in islice(sources_by_terms.items(), MAX_SUSPICIONS_PER_SENTENCE):
            least = EXPLAINED_SHARE * weight(common)
            explanations = {pk for pk in near if weight(common & records[pk].terms) >= least}
            is_obvious = _is_obvious(said, common, sum(map(is_distinctive, common)))
            yield Suspicion(line, sources, common, explanations, is_obvious)


def _is_obvious(said: SentenceTerms, common: frozenset[str], distinctive: int) -> bool:
    is_named = any(term[0] in (PERSON, THING) for term in common if term != said.speaker)
    share = weight(common) / weight(said.terms)
    has_many = distinctive + is_named >= OBVIOUS_TERMS
    return (has_many and share >= 1 / 3) or (distinctive > 1 and share >= 0.9)


def _shared_terms(said: SentenceTerms, earlier: SentenceTerms) -> frozenset[str]:
    """Return the terms in common. One uncommon word alone counts, as it may be a password."""
    is_one_word = weight(said.terms) == len(said.terms) == 1 and not said.asks
    return said.terms & earlier.terms if is_one_word else shared(said, earlier)
