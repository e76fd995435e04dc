"""Finds the concrete things in a text: those whose sight, sound or smell could bring it back."""

import re
from collections.abc import Iterator, Sequence

from analysis.meaning.head import Floats, ReadPassage, Weights, sigmoid
from analysis.text.absence import without_the_absent
from analysis.text.language import Language, plain
from analysis.text.words import WORD, nouns, stem

CONCRETE = 0.6  # This is the least probability.
MAX_THINGS, MAX_LENGTH = 5, 40


def things_in(
    text: str, passages: Sequence[ReadPassage], lang: Language, probe: Weights
) -> list[str]:
    """Return the most concrete things of the passages, in the order in which these are given."""
    found: dict[str, str] = {}
    for passage in passages:
        words = [
            (float(sigmoid(row @ probe["weights"] + probe["bias"])), word)
            for word, row in candidates(text, passage, lang)
        ]
        for chance, word in sorted(words, reverse=True):
            if chance >= CONCRETE and len(found) < MAX_THINGS:
                found.setdefault(
                    stem(plain(word), lang), word.lower() if lang.code == "en" else word
                )
    return list(found.values())


def candidates(text: str, passage: ReadPassage, lang: Language) -> Iterator[tuple[str, Floats]]:
    """Yield each word that may name a thing, with the mean state of its tokens."""
    piece = without_the_absent(text[passage.start : passage.end], lang)
    if lang.code == "en":
        # A capital inside a sentence marks a name, and a hyphen or an apostrophe a compound.
        spans = [
            w.span()
            for w in WORD.finditer(piece)
            if w[0].isalpha() and (w[0].islower() or not w.start())
        ]
    else:
        spans = [
            w.span()
            for noun in dict.fromkeys(nouns(piece, lang))
            if (w := re.search(re.escape(noun), piece))
        ]
    for start, end in spans:
        tokens = passage.tokens(passage.start + start, passage.start + end)
        if (
            plain(word := piece[start:end]) not in lang.stopwords
            and len(word) <= MAX_LENGTH
            and tokens.any()
        ):
            yield word, passage.states[tokens].mean(axis=0)
