"""Judges whether a line could hardly be said without knowing an earlier entry.

A question or an order that takes something for granted does not follow from it. So a small head
weighs the entailment model's last state together with what the two have in common.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from analysis.meaning import head, pairs
from analysis.meaning.head import Encoder, Floats
from analysis.meaning.pairs import Entailment
from analysis.meaning.premises import Utterance, excerpts, in_third_person
from analysis.text.language import language, plain
from analysis.text.words import digest, terms

MAX_LINE_SENTENCES = 8
WHOLE = 220  # An entry of up to so many characters is read whole.
BY_WORDS = 0.3  # This is added, at most, to the cosine of two sentences.
WORTH_ASKING, MAX_ASKED = 0.3, 2  # The model gets only the likest pairs, from this likeness on.
MOST_REMEMBERED = 15_000

# Each memory is compared with many lines. The keys are digests, so that no text stays in memory.
_remembered: dict[str, Floats] = {}
NAME = re.compile(r"\b[A-Z][a-z]+")


class Reliance(NamedTuple):
    chance: float
    source: int  # This is its position among the sources.
    likeness: float
    premise: str  # These are the source's words that were judged.


class Match(NamedTuple):
    """The sentence of a line that is nearest to a source, and the source's words for it."""

    likeness: float
    cosine: float
    premise: str
    words: str
    line: Utterance
    source: Utterance


class RelianceJudge:
    def __init__(self, encoder: Encoder, entailment: Entailment) -> None:
        self.encoder, self.entailment = encoder, entailment
        self._terms = cache(lambda text: set(terms(text, language("en"))))

    def likeliest(
        self, line: Utterance, sources: Sequence[Utterance], *, least: float, near: float = 0
    ) -> Reliance | None:
        """Return the source that the line most likely relies on, with at least this probability."""
        matches = enumerate(self.match(line, source) for source in sources)
        alike = [(n, match) for n, match in matches if match.likeness >= max(near, WORTH_ASKING)]
        if not (alike := sorted(alike, key=lambda each: -each[1].likeness)[:MAX_ASKED]):
            return None
        rows = self.features([match for _n, match in alike])
        chances = pairs.chances(rows, head.weights_of("reliance", self.encoder.model))[:, 1]
        (n, match), chance = alike[chances.argmax()], float(chances.max())
        return Reliance(chance, n, match.likeness, match.premise) if chance >= least else None

    def match(self, line: Utterance, source: Utterance) -> Match:
        said = [text for _start, text in excerpts(line.words)[:MAX_LINE_SENTENCES]] or [""]
        told = [text for _start, text in excerpts(source.words)] or [""]
        named = [
            {text: in_third_person(text, side.speaker) for text in texts}
            for texts, side in ((said, line), (told, source))
        ]
        vectors = self._vectors([text for side in named for text in side.values()])
        found = []
        for (words, later), earlier in product(named[0].items(), named[1].values()):
            cosine = float(vectors[later] @ vectors[earlier])
            share = _share(self._terms(later), self._terms(f"{source.speaker or ''} {earlier}"))
            found.append((cosine + BY_WORDS * share, cosine, earlier, words))
        likeness, cosine, premise, words = max(found)
        if len(source.words) <= WHOLE:
            premise = in_third_person(source.words, source.speaker)
        return Match(likeness, cosine, premise, words, line, source)

    def features(self, matches: Sequence[Match]) -> Floats:
        hypotheses = [in_third_person(each.words, each.line.speaker) for each in matches]
        premises = [_attributed(each.premise, each.source.speaker) for each in matches]
        judged = np.array(self.entailment(list(zip(premises, hypotheses, strict=True))))
        surface = np.array(list(map(self._surface, matches, premises)), np.float32)
        return np.hstack([np.tile(np.hstack([surface, judged[:, :3]]), 4), judged[:, 3:]])

    def _vectors(self, texts: list[str]) -> dict[str, Floats]:
        found = {text: v for text in texts if (v := _remembered.get(digest(text))) is not None}
        new = [text for text in dict.fromkeys(texts) if text not in found]
        found |= zip(new, pairs.vectors_of(new, self.encoder), strict=True)
        if len(_remembered) > MOST_REMEMBERED:
            _remembered.clear()
        _remembered.update({digest(text): found[text] for text in new})
        return found

    def _surface(self, match: Match, premise: str) -> list[float]:
        english, wording = language("en"), plain(match.words)
        earlier, later = self._terms(premise), self._terms(match.words)
        names = {
            name for name in NAME.findall(match.words) if name.lower() not in english.stopwords
        }
        shared = {name for name in names if name in premise}
        # Any two sentences about the same person are alike, so these are without their people.
        people = {*shared, *filter(None, (match.source.speaker, match.line.speaker))}
        texts = (in_third_person(match.words, match.line.speaker), match.premise)
        matters = [NAME.sub(lambda m: "he" if m[0] in people else m[0], text) for text in texts]
        first, second = map(self._vectors(matters).__getitem__, matters)
        return [
            *(
                match.cosine,
                3 * float(first @ second),
                _share(later, earlier),
                _share(earlier, later),
                min(4, len(earlier & later)),
            ),
            *(min(2, len(shared)), min(2, len(names - shared)), "?" in wording),
            bool(match.source.speaker and match.source.speaker in match.line.words),
            english.first_person.occurs_in(wording),
            english.negations.occurs_in(wording),
        ]


def forget_vectors() -> None:
    _remembered.clear()


def _attributed(premise: str, speaker: str | None) -> str:
    return f"{speaker}: {premise}" if speaker and speaker not in premise else premise


def _share(some: set[str], others: set[str]) -> float:
    return len(some & others) / max(1, len(some))
