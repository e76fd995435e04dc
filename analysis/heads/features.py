"""Turns a sentence into the numbers that a head reads. Training and reading share this."""

import re
from collections.abc import Iterator
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from analysis.text.language import LETTER, plain

# These names stand for the person whom a sentence is judged for, and for everybody else.
TARGET, OTHER = "Sam", "Alex"
QUOTATION = "“…”"  # This stands where someone's words stood.
REACH = 12  # A head tells distances from the target apart up to this many tokens.
STEM = 5  # So many letters of a word are a feature of their own.

_TOKEN = re.compile(rf"{LETTER}+|\S")


def tidied(text: str) -> str:
    """Drop what typists differ in: spaces around a sentence, and its full stop."""
    return " ".join(text.split()).rstrip(".。 ")


def word_features(text: str, code: str) -> NDArray[np.uint32]:
    """Return the hashes of a sentence's words and phrases, each by its place among the people.

    Each language has features of its own, so that English does not drown out the others.
    """
    tokens = _TOKEN.findall(plain(text))
    found = {"", *_letters(tokens[0])} if len(tokens) == 1 else {"", *_phrases(tokens)}
    return np.array(
        sorted({crc32(f"{code}{each}".encode(errors="replace")) for each in found}), np.uint32
    )


def distances(is_target: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return each token's distance from the target, as a row number from 0 to twice the reach."""
    offsets = np.arange(len(is_target)) - is_target.argmax()
    return np.asarray(offsets.clip(-REACH, REACH) + REACH)


def _letters(word: str) -> Iterator[str]:
    yield from (f"{word[:size]}-" for size in (2, 3, 4))
    yield from (f"-{word[-size:]}" for size in (1, 2, 3, 4))
    yield word


def _phrases(tokens: list[str]) -> Iterator[str]:
    stems = ["^", *(token[:STEM] for token in tokens), "$"]
    yield from tokens
    yield from map(" ".join, pairwise(stems))
    yield from map(" ".join, zip(stems, stems[1:], stems[2:], strict=False))
    yield from map(" _ ".join, zip(stems, stems[2:], strict=False))
    if TARGET.lower() not in stems:
        yield from (f"~{stem}" for stem in stems)
        return
    at = stems.index(TARGET.lower())
    for side, words in (("<", stems[at - 1 :: -1]), (">", stems[at + 1 :])):
        own = words.index(OTHER.lower()) if OTHER.lower() in words else len(words)
        yield from (f"{side}{word}" for word in words[:own])
        yield from (f"{side}{side}{word}" for word in words[own:])
        yield from (f"{side}{first} {second}" for first, second in pairwise(words[: own + 1]))
        yield from (f"{side}!{word}" for word in words[: min(own, 3)])
