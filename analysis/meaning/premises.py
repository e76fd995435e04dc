"""Prepares a story's sentences for the entailment model, which knows nothing of speakers."""

import re
from typing import NamedTuple

from analysis.meaning.head import sentence_spans

MAX_SENTENCES, MAX_LENGTH = 40, 320  # Only so many sentences are read, and so much of each.
SHORT = 25  # A sentence with fewer characters is read with the one before it.

_FIRST_PERSON = re.compile(r"\b(?:I(?:['’](?:m|ve|ll|d)| am| have)?|[Mm]y|me|myself)\b(?!['’])")
_ENDINGS = {"'m": " is", " am": " is", "'ve": " has", " have": " has", "'ll": " will", "y": "'s"}


class Utterance(NamedTuple):
    words: str
    speaker: str | None = None


def excerpts(text: str) -> list[tuple[int, str]]:
    """Return a text's sentences, each with the position at which it starts."""
    found: list[tuple[int, str]] = []
    for start, end in list(sentence_spans(text))[:MAX_SENTENCES]:
        if found and min(end - start, len(found[-1][1])) < SHORT:
            start = found.pop()[0]
        found.append((start, text[start:end][:MAX_LENGTH].strip()))
    return found


def in_third_person(sentence: str, speaker: str | None) -> str:
    """Put the speaker's name for "I". The model does not mind a verb that then disagrees."""

    def named(word: re.Match[str]) -> str:
        ending = word[0][1:].replace("’", "'")
        return f"{speaker}{_ENDINGS.get(ending, '')}"

    return _FIRST_PERSON.sub(named, sentence) if speaker else sentence
