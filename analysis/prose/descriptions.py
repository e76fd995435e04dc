"""Works out who is meant by a description, such as "her mother" or "the painter"."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from analysis.presence.people import Form, People
from analysis.prose.tags import Speech

T = TypeVar("T")

USUAL = 0.45  # A description means the person who has this share of its lines.

_DEFINITE = re.compile(r"the (?:(?:old|young|little) )?[a-z-]+(?: (?:man|woman|lady|gentleman)\b)?")
_RELATIVE = re.compile(r"the (?:other|latter|former|voice|same|first|second|elder|younger)\b")
# A parent or a spouse has one of these titles, and the surname of someone who is there.
_KIN = {
    ("Mrs.", "Mrs", "Lady"): r"(?:his|her|their) (?:mother|wife|lady)\b|(?:mamm?a|mother)\b",
    ("Mr.", "Mr", "Sir"): r"(?:his|her|their) (?:father|husband)\b|(?:papa|father)\b",
}


def description_in(speech: Speech[T]) -> str:
    """Return the words, such as "the painter", by which a tag describes a speaker."""
    if speech.tag is None or speech.tag.form is not Form.NOUN:
        return ""
    found = _DEFINITE.match(speech.tag_words[0].lower() + speech.tag_words[1:])
    return found[0] if found and not _RELATIVE.match(found[0]) else ""


def odds_by_description(speeches: Sequence[Speech[T]]) -> dict[str, dict[T | None, float]]:
    odds: dict[str, dict[T | None, float]] = defaultdict(lambda: defaultdict(float))
    for speech in speeches:
        for person, share in speech.odds.items() if (words := description_in(speech)) else ():
            odds[words][person] += share
    return odds


def kin_named(words: str, nearby: Iterable[T], people: People[T]) -> T | None:
    """Return the parent or spouse whom some words begin with, going by the people nearby."""
    titles = next((key for key, kin in _KIN.items() if re.match(kin, words, re.IGNORECASE)), ())
    elders = {name: p for p, name in people.titles.items() if name.split()[0] in titles}
    for person in nearby if elders else ():
        surname = people.titles[person].split()[-1]
        for name, elder in elders.items():
            if elder != person and name.split()[1:] == [surname]:
                return elder
    return None
