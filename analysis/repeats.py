"""Tells a memory that says nothing beyond another."""

from dataclasses import dataclass

from analysis.text.language import plain
from analysis.text.language_detection import detect
from analysis.text.words import UNSPACED_RUN, WORD

ALIKE = 0.8  # the share of the other's words that a repeat has


@dataclass(frozen=True)
class Saying:
    words: list[str]
    negations: list[str]

    @classmethod
    def of(cls, text: str, language: str) -> "Saying":
        spoken, wording = detect(text, language), plain(text)
        words = [*WORD.findall(wording), *"".join(UNSPACED_RUN.findall(wording))]
        return cls(words, [hit[0] for hit in spoken.negations.find(wording)])

    def repeats(self, other: "Saying") -> bool:
        """Its words are all the other's, in their order. So a changed name or figure is news."""
        is_as_long = 0 < ALIKE * len(other.words) <= len(self.words) <= len(other.words)
        rest = iter(other.words)
        return (
            is_as_long and self.negations == other.negations and all(w in rest for w in self.words)
        )
