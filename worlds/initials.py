"""Chooses the letters on a character's avatar."""

from collections import Counter
from collections.abc import Sequence

from analysis.text.words import UNSPACED_RUN

_ARTICLES = ("the", "der", "die", "das")


def initials(title: str) -> str:
    words = [word for word in title.split() if word[0].isalnum()] or [title]
    words = [word for word in words if not word.islower()] or words
    if len(words) > 1 and words[0].lower() in _ARTICLES:
        words = words[1:]
    letters = words[0][0] + words[-1][0] if len(words) > 1 else words[0][:2]
    return letters[0] if UNSPACED_RUN.match(letters) else letters


def distinct_initials(titles: Sequence[str]) -> list[str]:
    """Return initials, using the last letter where two are alike: König is Kg, and Königin Kn."""
    usual = [initials(title) for title in titles]
    bearers = Counter(usual)
    return [
        letters if bearers[letters] == 1 else letters[0] + title[-1]
        for letters, title in zip(usual, titles, strict=True)
    ]
