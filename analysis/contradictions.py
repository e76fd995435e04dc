"""Tells that two sentences cannot both be true, without a language model.

A sentence is reduced to its words in order, with negations counted and opposites folded into one
term. Two contradict only if the rest is the same. That misses paraphrases, and seldom cries wolf.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from analysis.text.language import HAN, LETTER, Language, language, plain
from analysis.text.names import Mention
from analysis.text.words import stem

Span = tuple[str, int, int]  # This is a known name's id, start and end.

MAX_TERMS = 16  # A sentence with more terms than this is unlikely to be said twice.
SHORTEST_PREFIXED = 6


class Clash(StrEnum):
    STANCE = "stance"
    NEGATION = "negation"
    OPPOSITES = "opposites"
    MEANING = "meaning"  # A model has judged so.


class _Term(NamedTuple):
    root: str
    is_opposite: bool = False
    is_passing: bool = False
    is_verb: bool = False


@dataclass(frozen=True)
class Proposition:
    roots: tuple[str, ...]
    opposites: frozenset[int]  # The opposite word was used at these positions.
    decisive: frozenset[int]  # An opposite at these positions would contradict.
    passing: frozenset[int]
    negated: bool

    @property
    def key(self) -> int:
        """Return a hash that any two contradicting propositions share. It reveals no word."""
        digest = hashlib.blake2b(" ".join(self.roots).encode(errors="replace"), digest_size=7)
        return int.from_bytes(digest.digest())

    @property
    def variant(self) -> int:
        return self.negated + sum(2 << position for position in self.opposites if position < 30)

    @property
    def is_gesture(self) -> bool:
        """Tell whether this is a passing action, such as a smile, and not a lasting fact."""
        return len(self.roots) < 3 and not any(root.startswith("~") for root in self.roots)

    def denied(self) -> "Proposition":
        return replace(self, negated=not self.negated)


def clash(one: Proposition, other: Proposition, *, over_time: bool = False) -> Clash | None:
    """Return how two propositions contradict. `over_time` allows a door to be open, then shut."""
    if one.roots != other.roots or not one.roots:
        return None
    differing = one.opposites ^ other.opposites
    if not differing:
        return Clash.NEGATION if one.negated != other.negated else None
    # One may neither love nor hate a thing, so denied opposites do not contradict.
    is_decisive = len(differing) == 1 and differing <= one.decisive & other.decisive
    if one.negated or other.negated or not is_decisive:
        return None
    return None if over_time and differing <= one.passing | other.passing else Clash.OPPOSITES


def spans_of(mentions: Iterable[Mention[Any]]) -> list[Span]:
    return [(thing.pk.hex, start, end) for thing, start, end in mentions]


def parse_belief(
    subject: str, statement: str, names: Iterable[Span], lang: Language
) -> Proposition:
    """Parse a belief's statement. "Erik is honest", "He is honest" and "Honest" are equal."""
    words = _grammar(lang.code)
    terms = list(_terms(statement, names, words))
    if terms and (terms[0].root == subject or terms[0].root in words.others):
        del terms[0]
    return _proposition(terms, words, predicate=0)


def parse_sentence(
    sentence: str, names: Iterable[Span], lang: Language, speaker: str | None
) -> Proposition | None:
    """Return what a remembered sentence states, or None if it is vague about what or whom."""
    wording, words = plain(sentence), _grammar(lang.code)
    if "?" in wording or len(wording) > 15 * MAX_TERMS or lang.hedges.occurs_in(wording):
        return None
    terms = list(_terms(sentence, names, words))
    if any(term.root in words.others or term.root in words.listener for term in terms):
        return None
    terms = [_Term(speaker or "self") if term.root in words.self else term for term in terms]
    found = _proposition(terms, words, predicate=1)
    return found if 2 <= len(found.roots) <= MAX_TERMS else None


class _Grammar:
    def __init__(self, lang: Language) -> None:
        self.lang, data = lang, lang.statements
        names = ("negators", "fillers", "self", "listener", "others")
        sets = (frozenset(data[name].split()) for name in names)
        self.negators, self.fillers, self.self, self.listener, self.others = sets
        self.possibly, self.having = (
            {self.root(w) for w in data[name].split()} for name in ("possibly", "having")
        )
        self.unstemmed = self.negators | self.self | self.listener | self.others
        self.prefix = data["negative_prefix"]
        pairs = (pair.replace("_", " ").split(">") for pair in data["rewrites"].split())
        self.rewrites = dict(pairs)
        # A contraction begins inside a word.
        spellings = (old if old in ("n't", "'re") else rf"\b{old}" for old in self.rewrites)
        self.rewritten = re.compile(rf"(?:{'|'.join(spellings) or '(?!)'})\b")

        self.opposed: dict[str, _Term] = {}
        for table in ("opposite_verbs", "opposites", "passing_opposites"):
            is_passing, is_verb = table == "passing_opposites", table == "opposite_verbs"
            for line in data[table].strip().splitlines():
                for side, words in enumerate(line.split("|")):
                    term = _Term(f"~{line.split()[0]}", bool(side), is_passing, is_verb)
                    self.opposed |= dict.fromkeys(map(self.root, words.split()), term)
        # Chinese is read as the known words, longest first, and single characters between them.
        known: set[str] = set()
        if not lang.stemmer:
            known.update(self.opposed, self.negators, self.fillers, self.others, self.possibly)
            known.update(data["whole_words"].split())
        choices = [*sorted(known, key=lambda word: (-len(word), word)), f"[{HAN}]", f"{LETTER}+"]
        self.word = re.compile("|".join(choices))

    def root(self, word: str) -> str:
        return stem(word, self.lang) if self.lang.stemmer else word

    def term(self, word: str) -> _Term:
        if word in self.unstemmed:
            return _Term(word)
        if known := self.opposed.get(self.root(word)):
            return known
        if self.prefix and word.startswith(self.prefix) and len(word) >= SHORTEST_PREFIXED:
            base = self.term(word.removeprefix(self.prefix))
            # "Unlocked" is an event that undoes another, but "unkind" is a lasting opposite.
            return _Term(base.root, not base.is_opposite, base.is_passing or word.endswith("ed"))
        return _Term(self.root(word))


@cache
def _grammar(code: str) -> _Grammar:
    return _Grammar(language(code))


def _terms(text: str, names: Iterable[Span], words: _Grammar) -> Iterator[_Term]:
    position = 0
    for who, start, end in [*names, ("", len(text), len(text))]:
        between = re.sub(r"(?<!\s)'s\b|^'s\b", "", plain(text[position:start]))
        between = words.rewritten.sub(lambda found: words.rewrites[found[0]], between)
        yield from (words.term(w) for w in words.word.findall(between) if w not in words.fillers)
        if who:
            yield _Term(who)
        position = end


def _proposition(terms: list[_Term], words: _Grammar, *, predicate: int) -> Proposition:
    """Build a proposition from terms. `predicate` is the position that follows the subject."""
    if any(term.root in words.possibly for term in terms):
        terms = []  # A mere possibility contradicts nothing.
    said = [term for term in terms if term.root not in words.negators]
    owned = {n + 1 for n, term in enumerate(said) if term.root in words.having}
    # Chinese has 没有来 for "did not come", so its verb of having is no part of what is said.
    dropped = words.having if words.lang.code == "zh" else set()
    kept = [(term, n in owned) for n, term in enumerate(said) if term.root not in dropped]
    return Proposition(
        tuple(term.root for term, _owned in kept),
        frozenset(n for n, (term, _owned) in enumerate(kept) if term.is_opposite),
        frozenset(
            n
            for n, (term, is_owned) in enumerate(kept)
            if term.is_verb
            or (not is_owned and (n == len(kept) - 1 or (n == predicate and not term.is_passing)))
        ),
        frozenset(n for n, (term, _owned) in enumerate(kept) if term.is_passing),
        negated=(len(terms) - len(said)) % 2 == 1,
    )
