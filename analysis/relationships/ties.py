"""Takes from a statement about two people the words for their tie, such as "sister"."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from analysis.text.language import plain
from analysis.text.language_detection import detect
from analysis.text.names import Mention, replace_mentions

MAX_LENGTH = 24

_WORDS = r"(?P<tie>[^\W\d]+(?:[ -][^\W\d]+){0,2}?)"
_IS = r"(?:is|was|has been|ist|war)(?: now| jetzt)?"
_ARTICLE = r"(?:(?:the|an?|der|die|eine?) )?"
# In each, 1 is the one who is something to 2. The statement names the first as 1 or as 2.
_FORMS = [
    (re.compile(pattern), is_reversed)
    for pattern, is_reversed in (
        (rf"1 {_IS} 2(?:['’]?s|['’]) {_WORDS}$", False),
        (rf"1(?:['’]?s|['’]) {_WORDS}(?: {_IS}(?: called| named)? 2$|,? 2\b)", True),
        (rf"1 {_IS} {_ARTICLE}{_WORDS} (?:of|to|with|von) 2$", False),
        (rf"1 {_IS} mit 2 {_WORDS}$", False),
        (rf"1 (?:and|und) 2 (?:are|got|sind)(?: now| jetzt)? {_WORDS}$", False),
        (r"1 (?P<tie>[a-z]+s(?: for)?) 2$", False),
        (r"1是2的(?P<tie>\w{1,4})$", False),
        (r"1的(?P<tie>\w{1,4}?)(?:是|叫)2$", True),
        (r"1[和与跟]2是?(?P<tie>\w{2,4}?)了?$", False),
    )
]


class Tie(NamedTuple):
    words: str
    of: Any  # This one is the sister, or serves.
    to: Any


def tie_in(statement: str, people: Sequence[Mention[Any]]) -> Tie | None:
    """Return the tie, if the statement says no more than that one is something to the other."""
    if len(people) != 2 or people[0].thing == people[1].thing or re.search(r"\d", statement):
        return None
    first, second = (each.thing for each in people)
    bare = replace_mentions(statement, people, lambda who: "1" if who == first else "2")
    lang = detect(statement, "en")
    for form, is_reversed in _FORMS:
        if (found := form.match(bare.rstrip(".。! "))) and len(words := found["tie"]) <= MAX_LENGTH:
            is_telling = plain(words) not in lang.stopwords
            if is_telling and not lang.negations.occurs_in(plain(words)):
                return Tie(words, second, first) if is_reversed else Tie(words, first, second)
    return None
