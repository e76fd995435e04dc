"""Detects a memory that only repeats another."""

from dataclasses import dataclass

from analysis.text.language import plain
from analysis.text.language_detection import detect
from analysis.text.words import UNSPACED_RUN, WORD

ALIKE = 0.8  # A repeat has at least this share of the other's words.


@dataclass(frozen=True)
class WordSequence:
    words: list[str]
    negations: list[str]

    @classmethod
    def of(cls, text: str, language: str) -> "WordSequence":
        lang, wording = detect(text, language), plain(text)
        words = [*WORD.findall(wording), *"".join(UNSPACED_RUN.findall(wording))]
        return cls(words, [hit[0] for hit in lang.negations.find(wording)])

    def repeats(self, other: "WordSequence") -> bool:
        """Tell whether the other has all these words in order. A new name or figure is news."""
        is_as_long = 0 < ALIKE * len(other.words) <= len(self.words) <= len(other.words)
        rest, denies_the_same = iter(other.words), self.negations == other.negations
        return is_as_long and denies_the_same and all(word in rest for word in self.words)
