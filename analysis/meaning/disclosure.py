"""Judges how likely passages are to reveal or deny a secret. The author has the last word."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from analysis.meaning.head import Encoder, softmax
from analysis.meaning.pairs import Entailment, vectors_of
from analysis.meaning.premises import Utterance, excerpts, in_third_person
from analysis.text.language import plain
from analysis.text.language_detection import detect
from analysis.text.names import NameBook, replace_mentions
from analysis.text.words import terms

# These are added, at most, to the cosine of an excerpt and the secret without their names.
BY_NAMES, BY_WORDS, BY_ENTAILMENT = 0.2, 0.25, 0.1
SURE, SAME_MATTER = 0.9, 0.5  # A denial needs this probability, and this cosine.


class Disclosure(StrEnum):
    REVEALS = "reveals"
    HINTS = "hints"
    DENIES = "denies"


class Bearing(NamedTuple):
    score: float
    kind: Disclosure
    start: int  # The telling words begin here.


def bearings(
    secret: str,
    passages: Sequence[Utterance],
    names: NameBook[Any],
    encoder: Encoder,
    entailment: Entailment | None,
) -> list[Bearing]:
    """Return how each passage bears on the secret, going by its nearest sentence."""
    lang, matter = detect(secret, "en"), without_people(secret, names)
    [sought], named, nearest = vectors_of([matter], encoder), set(names.things_in(secret)), []
    wanted = set(terms(matter, lang))
    for words, speaker in passages:
        pieces = excerpts(words) or [(0, "")]
        texts = [in_third_person(text, speaker) for _start, text in pieces]
        matters = [without_people(text, names) for text in texts]
        cosines = np.array(vectors_of(matters, encoder)) @ sought
        shared = [
            len(wanted.intersection(terms(each, lang))) / max(1, len(wanted)) for each in matters
        ]
        n = int((likeness := cosines + BY_WORDS * np.array(shared)).argmax())
        present = named.intersection(names.things_in(f"{speaker or ''}. {words}"))
        score = float(likeness[n]) + BY_NAMES * len(present) / max(1, len(named))
        nearest.append((score, float(cosines[n]), pieces[n][0], texts[n]))
    judged = entailment([(text, secret) for *_rest, text in nearest]) if entailment else None
    found = []
    for n, (score, cosine, start, text) in enumerate(nearest):
        denied, entailed = softmax(judged[n][:3])[:2].tolist() if judged else (0, 0)
        is_denial = (
            denied >= SURE and cosine >= SAME_MATTER and lang.negations.occurs_in(plain(text))
        )
        kind = Disclosure.DENIES if is_denial else Disclosure.REVEALS
        found.append(Bearing(score + BY_ENTAILMENT * max(entailed, is_denial), kind, start))
    return found


def without_people(text: str, names: NameBook[Any]) -> str:
    """Put a pronoun for names. Otherwise any two sentences about the same people would be alike."""
    people = [mention for mention in names.mentions(text) if mention.thing.is_character]
    return replace_mentions(text, people, lambda _person: "he")
