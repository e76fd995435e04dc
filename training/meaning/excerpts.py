"""Cuts the parts out of a labelled entry that the product also reads alone."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from random import Random

from analysis.meaning import head
from analysis.meaning.clauses import Span, pieces_of, words_in
from training.meaning.lines import Entry, Fact

MISSES = 2  # An entry gives at most so many clauses that are no fact.
MAX_PIECES = 3
STUMP = 3  # So many words from the start of a long fact say nothing yet.


def sentences_of(entry: Entry) -> Iterator[Entry]:
    """Yield each sentence of a longer entry with its facts."""
    spans = list(head.sentence_spans(entry.text))
    for start, end in spans if len(spans) > 1 and entry.scales and entry.facts else ():
        inside = [fact for fact in entry.facts or () if fact.start < end and start < fact.end]
        moved = [f._replace(start=f.start - start, end=f.end - start) for f in inside]
        yield Entry(entry.text[start:end].rstrip(), entry.language, moved)


def clauses_of(entry: Entry) -> Iterator[Entry]:
    """Yield each fact as a whole one, and some other runs of words as none."""
    facts, chance = entry.facts or [], Random(entry.text)  # noqa: S311
    misses = [span for span in _runs(entry) if all(_is_miss(span, fact) for fact in facts)]
    for fact in facts:
        yield Entry(entry.text[fact.start : fact.end], entry.language, is_whole=True)
        if len(words := entry.text[fact.start : fact.end].split()) > 2 * STUMP:
            stump = " ".join(words[: chance.randint(1, STUMP)])
            misses.append((fact.start, fact.start + len(stump)))
    for start, end in chance.sample(misses, min(len(misses), MISSES if facts else 1)):
        yield Entry(entry.text[start:end], entry.language, is_whole=False)


def _runs(entry: Entry) -> Iterator[Span]:
    for sentence in head.sentence_spans(entry.text):
        pieces = pieces_of(entry.text, sentence, entry.language)
        for first, last in combinations_with_replacement(range(len(pieces)), 2):
            if last - first < MAX_PIECES:
                yield words_in(entry.text, (pieces[first][0], pieces[last][1]))


def _is_miss(span: Span, fact: Fact) -> bool:
    """Tell whether a span has too little of a fact to state it. A long beginning may do so."""
    shared = (min(span[1], fact.end) - max(span[0], fact.start)) / (fact.end - fact.start)
    return shared < (0.4 if span[0] <= fact.start else 0.6)
