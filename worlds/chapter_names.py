"""Words a chapter or scene for use as a time, such as "in chapter 3"."""

from dataclasses import dataclass

from analysis.headings import Numbers
from analysis.text.language import lexicon


@dataclass(frozen=True)
class Chapter:
    """One or more scenes in a row that share a heading, in a story without dates."""

    position: int  # its place among the simulation's chapters, from 0
    first: int  # the numbers of its first and last entry
    last: int
    numbers: Numbers
    title: str  # This stands in for the numbers if the heading has none.
    story: str  # This is empty unless several stories have chapters.

    def name(self, code: str) -> str:
        """Return the name as it is written inside a sentence."""
        words = lexicon("worlds", code)["chapters"]
        numbered = words["join"].join(words[kind].format(n) for kind, n in self.numbers)
        name = str(numbered or self.title or words["opening"])
        return str(words["of_story"].format(chapter=name, story=self.story)) if self.story else name

    def label(self, code: str) -> str:
        """Return the name as it is written by itself."""
        name = self.name(code)
        return name[:1].upper() + name[1:]

    def during(self, code: str) -> str:
        words = lexicon("worlds", code)["chapters"]
        if self.numbers:
            return str(words["during"].format(self.name(code)))
        phrase = words["during_named"].format(self.title) if self.title else words["during_opening"]
        return str(
            words["of_story"].format(chapter=phrase, story=self.story) if self.story else phrase
        )
