"""Finds known names in a text. Only exact names match: Mirna is never Mira."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from analysis.text.language import LETTER, UNSPACED, language, plain

T = TypeVar("T")

_TOKEN = re.compile(f"{LETTER}+|[{UNSPACED}]")
_HANDLE = re.compile(rf"(?<!{LETTER})@([-\w]{{1,100}})")
_JOINS = re.compile(r"[\s'’.·_-]{0,2}")
_CONTINUES = re.compile(f"[-_]?{LETTER}")
_WORD_NEXT = re.compile(f" ({LETTER}+)")
_WORD_BEFORE = re.compile(f"({LETTER}+) $")
_PRONOUN_NEXT = re.compile(r" (?:I|you|he|she|it|we|they|there)\b")
SOMEONE = "Xx"  # This replaces a name, and is in no word list.
_ARTICLES = {"the", "der", "die", "das"}
_GERMAN_ENDINGS = ("s", "es")


@dataclass(frozen=True)
class NamedEntity(Generic[T]):
    thing: T
    handle: str
    title: str
    aliases: tuple[str, ...] = ()
    is_person: bool = False


class Mention(NamedTuple, Generic[T]):
    thing: T
    start: int
    end: int


class _Entry(NamedTuple, Generic[T]):
    thing: T
    needs_capital: bool  # "Ash" is a person, but "ash" is not.
    part: Literal["whole", "first", "last"]  # It may be one part of a name such as Oda Voss.


def _key(name: str) -> tuple[str, ...]:
    tokens = tuple(_TOKEN.findall(plain(name)))
    return tokens[1:] if len(tokens) > 1 and tokens[0] in _ARTICLES else tokens


class NameBook(Generic[T]):
    def __init__(self, known: Iterable[NamedEntity[T]]) -> None:
        self._handles: dict[str, T] = {}
        claims: dict[tuple[str, ...], list[tuple[int, _Entry[T]]]] = defaultdict(list)
        for named in known:
            self._handles[named.handle] = named.thing
            for rank, name, entry in _names_of(named):
                claims[_key(name)].append((rank, entry))
        # A title outranks an alias. A name that two share equally matches neither.
        self._entries: dict[tuple[str, ...], _Entry[T] | None] = {}
        for key, claimants in claims.items():
            best = min(rank for rank, _ in claimants)
            rivals = {entry.thing: entry for rank, entry in claimants if rank == best}
            self._entries[key] = next(iter(rivals.values())) if len(rivals) == 1 else None
        self._beginnings = {key[:size] for key in self._entries for size in range(1, len(key))}
        self._openings = {key[0][:2] for key in self._entries if key}

    def lookup(self, name: str) -> T | None:
        """Return what a handle, title or alias stands for."""
        if (thing := self._handles.get(plain(name).strip().removeprefix("@"))) is not None:
            return thing
        entry = self._entries.get(_key(name))
        return entry.thing if entry and entry.part == "whole" else None

    def handles(self, text: str) -> Iterator[Mention[T]]:
        """Yield each `@handle`. Chinese has no spaces, so the longest known handle wins."""
        for found in _HANDLE.finditer(text):
            for size in range(len(found[1]), 0, -1):
                thing = self._handles.get(plain(found[1][:size]))
                spaced = re.match(LETTER, found[1][size - 1])
                if thing is not None and not (spaced and _CONTINUES.match(found[1], size)):
                    yield Mention(thing, found.start(), found.start() + 1 + size)
                    break

    def mentions(self, text: str, *, any_case: bool = False) -> list[Mention[T]]:
        """Return the handles and names in order, with their positions in the text's NFC form."""
        text = unicodedata.normalize("NFC", text)
        found = list(self.handles(text))
        taken = {position for mention in found for position in range(mention.start, mention.end)}
        tokens = [token for token in _TOKEN.finditer(text) if token.start() not in taken]
        position = 0
        while position < len(tokens):
            word = tokens[position][0]
            if word.isascii() and word[:2].lower() not in self._openings:  # Most words end here.
                position += 1
                continue
            size, entry = self._longest_at(text, tokens, position)
            start, end = tokens[position].start(), tokens[position + size - 1].end()
            if entry and _is_meant(entry, text, start, end, any_case):
                found.append(Mention(entry.thing, start, end))
            position += size
        return sorted(found, key=lambda mention: mention.start)

    def things_in(self, text: str) -> list[T]:
        return [mention.thing for mention in self.mentions(text)]

    def _longest_at(
        self, text: str, tokens: list[re.Match[str]], start: int
    ) -> tuple[int, _Entry[T] | None]:
        longest: tuple[int, _Entry[T] | None] = (1, None)
        key: tuple[str, ...] = ()
        for position in range(start, len(tokens)):
            token = tokens[position]
            if key and not _JOINS.fullmatch(text, tokens[position - 1].end(), token.start()):
                break
            keys = [(*key, form) for form in _uninflected(plain(token[0]))]
            if whole := next((each for each in keys if each in self._entries), None):
                longest = (len(whole), self._entries[whole])
            if not (key := next((each for each in keys if each in self._beginnings), ())):
                break
        return longest


def _names_of(named: NamedEntity[T]) -> Iterator[tuple[int, str, _Entry[T]]]:
    def entry(name: str, part: Literal["whole", "first", "last"] = "whole") -> _Entry[T]:
        article, _, rest = name.partition(" ")
        proper = name[:1].isupper() and not (rest and article.lower() in _ARTICLES)
        return _Entry(named.thing, named.is_person and proper, part)

    yield 0, named.title, entry(named.title)
    for alias in named.aliases:
        yield 1, alias, entry(alias)
    if named.handle.isalpha():
        yield 2, named.handle, entry(named.handle.capitalize())
    words = named.title.split()
    if named.is_person and len(words) > 1 and all(len(w) > 1 and w.istitle() for w in words):
        if not _is_ordinary(words[0]):
            yield 3, words[0], entry(words[0], "first")
        elif len(words) > 2 and not _is_ordinary(words[1]):  # Lady Oda Voss
            yield 3, words[1], entry(words[1], "first")
        if not _is_ordinary(words[-1]) and words[0].lower() not in _ARTICLES:
            yield 3, words[-1], entry(words[-1], "last")


def _is_ordinary(word: str) -> bool:
    return any(plain(word).rstrip(".") in language(code).common_words for code in ("en", "de"))


def _uninflected(word: str) -> Iterator[str]:
    """Yield a word and its possible base forms, as for Miras, des Königs, der Alten Mühle."""
    yield word
    if len(word) > 4:
        yield from (word.removesuffix(end) for end in _GERMAN_ENDINGS if word.endswith(end))
        if word.endswith("en"):
            yield word[:-1]


def _is_meant(entry: _Entry[T], text: str, start: int, end: int, any_case: bool) -> bool:
    if entry.needs_capital and text[start].islower() and not any_case:
        return False
    if plain(text[start:end]) in language("en").stopwords and _PRONOUN_NEXT.match(text, end):
        return False  # Will you pass the salt?
    if entry.part == "first":  # Mira Holt is not Mira Voss.
        following = _WORD_NEXT.match(text, end)
        return not (following and (following[1].istitle() or following[1].isdigit()))
    if entry.part == "last":  # Oda Voss is not Mira Voss.
        earlier = _WORD_BEFORE.search(text[max(0, start - 40) : start])
        return not (earlier and earlier[1].istitle() and not _is_ordinary(earlier[1]))
    return True


def replace_mentions(
    text: str, mentions: Iterable[Mention[T]], words_for: Callable[[T], str]
) -> str:
    parts, position = [], 0
    for thing, start, end in mentions:
        parts += [text[position:start], words_for(thing)]
        position = end
    return "".join([*parts, text[position:]])


def without_names(text: str, mentions: Iterable[Mention[T]]) -> str:
    """Blank out names, so that a woman called Hope does not change the mood of a text."""
    return replace_mentions(text, mentions, lambda _thing: SOMEONE)
