"""Finds known names in a text. Only exact names match: Mirna is never Mira."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from core.text.language import LETTER, UNSPACED, language, plain

T = TypeVar("T")

_TOKEN = re.compile(f"{LETTER}+|[{UNSPACED}]")
_HANDLE = re.compile(rf"(?<!{LETTER})@([-\w]{{1,100}})")
_JOINS = re.compile(r"[\s'’.·_-]{0,2}")
_CONTINUES = re.compile(f"[-_]?{LETTER}")
_ARTICLES = {"the", "der", "die", "das"}
_GERMAN_ENDINGS = ("s", "es")


@dataclass(frozen=True)
class Named(Generic[T]):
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
    needs_capital: bool  # Ash is a person, ash is not
    is_first_name: bool


def _key(name: str) -> tuple[str, ...]:
    tokens = tuple(_TOKEN.findall(plain(name)))
    return tokens[1:] if len(tokens) > 1 and tokens[0] in _ARTICLES else tokens


class NameBook(Generic[T]):
    def __init__(self, known: Iterable[Named[T]]) -> None:
        self._handles: dict[str, T] = {}
        claims: dict[tuple[str, ...], list[tuple[int, _Entry[T]]]] = defaultdict(list)
        for named in known:
            self._handles[named.handle] = named.thing
            for rank, name, entry in _names_of(named):
                claims[_key(name)].append((rank, entry))
        # A title outranks an alias. A name that two bear equally is nobody's.
        self._entries: dict[tuple[str, ...], _Entry[T] | None] = {}
        for key, claimants in claims.items():
            best = min(rank for rank, _ in claimants)
            rivals = {entry.thing: entry for rank, entry in claimants if rank == best}
            self._entries[key] = next(iter(rivals.values())) if len(rivals) == 1 else None
        self._beginnings = {key[:size] for key in self._entries for size in range(1, len(key))}

    def lookup(self, name: str) -> T | None:
        """What a handle, title or alias stands for."""
        if (thing := self._handles.get(plain(name).strip().removeprefix("@"))) is not None:
            return thing
        entry = self._entries.get(_key(name))
        return entry.thing if entry and not entry.is_first_name else None

    def handles(self, text: str) -> Iterator[Mention[T]]:
        """Each `@handle`. Chinese runs on without a space, so the longest known handle wins."""
        for found in _HANDLE.finditer(text):
            for size in range(len(found[1]), 0, -1):
                thing = self._handles.get(plain(found[1][:size]))
                spaced = re.match(LETTER, found[1][size - 1])
                if thing is not None and not (spaced and _CONTINUES.match(found[1], size)):
                    yield Mention(thing, found.start(), found.start() + 1 + size)
                    break

    def mentions(self, text: str, *, any_case: bool = False) -> list[Mention[T]]:
        """Handles and plain names, in order. The positions refer to the text's NFC form."""
        text = unicodedata.normalize("NFC", text)
        found = list(self.handles(text))
        taken = {position for mention in found for position in range(mention.start, mention.end)}
        tokens = [token for token in _TOKEN.finditer(text) if token.start() not in taken]
        position = 0
        while position < len(tokens):
            size, entry = self._longest_at(text, tokens, position)
            if entry and _is_meant(entry, text, tokens[position : position + size + 1], any_case):
                found.append(
                    Mention(
                        entry.thing, tokens[position].start(), tokens[position + size - 1].end()
                    )
                )
            position += size
        return sorted(found, key=lambda mention: mention.start)

    def _longest_at(
        self, text: str, tokens: list[re.Match[str]], start: int
    ) -> tuple[int, _Entry[T] | None]:
        longest: tuple[int, _Entry[T] | None] = (1, None)
        key: tuple[str, ...] = ()
        for position in range(start, len(tokens)):
            token = tokens[position]
            if key and not _JOINS.fullmatch(text, tokens[position - 1].end(), token.start()):
                break
            word = plain(token[0])
            for form in _uninflected(word):
                if (*key, form) in self._entries:
                    longest = (len(key) + 1, self._entries[(*key, form)])
                    break
            key = (*key, word)
            if key not in self._beginnings:
                break
        return longest


def _names_of(named: Named[T]) -> Iterator[tuple[int, str, _Entry[T]]]:
    def entry(name: str, *, first: bool = False) -> _Entry[T]:
        article, _, rest = name.partition(" ")
        proper = name[:1].isupper() and not (rest and article.lower() in _ARTICLES)
        return _Entry(named.thing, named.is_person and proper, first)

    yield 0, named.title, entry(named.title)
    for alias in named.aliases:
        yield 1, alias, entry(alias)
    if named.handle.isalpha():
        yield 2, named.handle, entry(named.handle.capitalize())
    first, *others = named.title.split() or [""]
    ordinary = any(plain(first) in language(code).common_words for code in ("en", "de"))
    if named.is_person and others and all(word.istitle() for word in others) and not ordinary:
        yield 3, first, entry(first, first=True)


def _uninflected(word: str) -> Iterator[str]:
    """A word, and what it is the possessive or a case of: Miras, des Königs, den Boten."""
    yield word
    if len(word) > 4:
        yield from (word.removesuffix(end) for end in _GERMAN_ENDINGS if word.endswith(end))
        if word.endswith("en"):
            yield word[:-1]


def _is_meant(entry: _Entry[T], text: str, tokens: list[re.Match[str]], any_case: bool) -> bool:
    if entry.needs_capital and tokens[0][0][0].islower() and not any_case:
        return False
    if entry.is_first_name and len(tokens) > 1:  # Mira Holt is not Mira Voss
        adjoins = text[tokens[0].end() : tokens[1].start()] == " "
        return not (adjoins and (tokens[1][0].istitle() or tokens[1][0].isdigit()))
    return True
