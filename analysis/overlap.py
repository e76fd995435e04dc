"""Tells that one sentence says what another does, by their words alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from analysis.text.language import Language, language, lexicon, plain
from analysis.text.names import Mention
from analysis.text.words import content_words, root, term_of

Name = tuple[str, int, int]  # This is a named thing's term, start and end.

PERSON, THING, ORDINARY = "@", "#", "~"  # A term's prefix decides its weight.
LEAST_SHARED = 1.5
LEAST_COVERED = 0.55  # This share of the earlier sentence must be repeated.
PLENTY = 4  # So many shared uncommon words are enough, however long the sentence is.

_CLAUSE = re.compile(r"[^,;:，；：]+")


class SentenceTerms(NamedTuple):
    terms: frozenset[str]
    own: frozenset[str]  # These terms come right after "I" or "my".
    denied: frozenset[str]  # These terms are in a clause with a negation.
    asks: bool
    speaker: str | None
    doer: str | None  # The sentence begins with this person's name.


def parse(
    sentence: str, names: Sequence[Name], lang: Language, speaker: str | None = None
) -> SentenceTerms:
    wording = plain(sentence)
    terms = {term for term, _word in terms_in(sentence, names, lang)}
    own = set()
    for first_person in lang.first_person.find(wording):
        rest = wording[first_person.end() :][:40]
        own |= {term for term, _word in list(terms_in(rest, (), lang))[:1]}
        terms |= {speaker} if speaker else set()
    denied = set()
    for clause in _CLAUSE.findall(wording):
        if sum(1 for _found in lang.negations.find(clause)) % 2:
            denied |= {term for term, _word in terms_in(clause, (), lang)}
    doer = next((term for term, start, _end in names if start == 0 and term[0] == PERSON), None)
    asks = "?" in wording
    return SentenceTerms(frozenset(terms), frozenset(own), frozenset(denied), asks, speaker, doer)


def terms_in(text: str, names: Sequence[Name], lang: Language) -> Iterator[tuple[str, str]]:
    """Yield each term, with its word as written."""
    position = 0
    for name, start, end in [*names, ("", len(text), len(text))]:
        for word in content_words(re.sub("^['’]s\\b", "", text[position:start]), lang):
            if len(word) > 1 or not word.isascii() or word.isdigit():
                yield _term(plain(word), lang.code), word
        if name:
            yield name, text[start:end]
        position = end


def term_for(thing: Any) -> str:
    """Return the term that stands for a member of the cast, under any of its names."""
    return (PERSON if thing.is_character else THING) + str(thing.pk.hex)


def named_terms(mentions: Iterable[Mention[Any]]) -> list[Name]:
    return [(term_for(thing), start, end) for thing, start, end in mentions]


def weight(terms: frozenset[str]) -> float:
    return sum(0.5 if term[0] in (PERSON, ORDINARY) else 1 for term in terms)


def shared(later: SentenceTerms, earlier: SentenceTerms) -> frozenset[str]:
    """Return the terms in common if the later statement repeats most of the earlier, else none."""
    common = later.terms & earlier.terms
    if later.speaker != earlier.speaker and later.own & earlier.own:
        return frozenset()  # Two speakers mean different people by "I".
    said = frozenset(term for term in earlier.terms if term[0] != PERSON) | common
    worth = weight(common)
    telling = sum(term[0] not in (PERSON, ORDINARY) for term in common)
    is_much = telling >= PLENTY or (telling and worth >= LEAST_COVERED * weight(said))
    says_it = not earlier.asks and len(common) > 1 and worth >= LEAST_SHARED
    return common if says_it and is_much else frozenset()


def have_different_actors(one: SentenceTerms, other: SentenceTerms) -> bool:
    """Tell whether different people act, as when one hides a purse and another finds it."""
    doers = {one.doer, other.doer}
    return None not in doers and doers.isdisjoint(one.terms & other.terms)


def disagree(one: SentenceTerms, other: SentenceTerms) -> bool:
    """Tell whether one denies most of what they have in common, and the other does not."""
    common = frozenset(term for term in one.terms & other.terms if term[0] not in (PERSON, THING))
    first, second = (weight(common & side.denied) > weight(common) / 2 for side in (one, other))
    return first != second


@lru_cache(maxsize=50_000)
def _term(word: str, code: str) -> str:
    usual, ordinary = _words(code)
    stem = term_of(word, language(code))
    stem = usual.get(stem, stem)
    is_ordinary = stem in ordinary or (len(stem) == 1 and not stem.isdigit())
    return ORDINARY + stem if is_ordinary else stem


@cache
def _words(code: str) -> tuple[dict[str, str], frozenset[str]]:
    """Return one stem for each set of irregular forms, and the stems that say little."""
    lang, data = language(code), lexicon("analysis", code)
    groups = ([root(form, lang) for form in group.split(":")] for group in data["forms"].split())
    usual = {form: group[0] for group in groups for form in group}
    everyday = [*lang.common_words, *lang.vague_nouns, *data["everyday"].split()]
    stems = (root(word, lang) for word in everyday)
    return usual, frozenset(usual.get(stem, stem) for stem in stems)
