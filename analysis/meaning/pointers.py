"""Tells by its grammar whether a reworded clause points to something that it does not name."""

import re

from analysis.meaning.rewording.parties import ANTECEDENT
from analysis.text.language import language
from analysis.text.words import content_words

MAX_WORDS = 22  # A longer clause is seldom one fact.

_DEPENDENT = re.compile(r"(?:when|if|say|while|because|which|as|wenn|falls)\b", re.IGNORECASE)
_THING = re.compile(
    r"(?P<object>\b(?:it|them|those|these)\b|\b(?:that|this|there|one|ones)$)"
    r"|\b(?:that|this|there|one|so|do|did|does|here)\b",
    re.IGNORECASE,
)
_PERSON = re.compile(r"\b(?:she|he|his|him|her)\b(?: (\w+))?", re.IGNORECASE)
_SOMEONE = re.compile(rf"(?:'s|\b(?:[Tt]heir|[Aa]n?|[Tt]he)) \w|\b[A-Z]|[{ANTECEDENT}]")
_ANOTHER = re.compile(r"(?:'s|\b[Tt]heir) \w|\b[a-z]+ [A-Z]")
_TWO = re.compile(r"\bwe(?:\W\w+)? both\b", re.IGNORECASE)
_UNFINISHED = re.compile(r"\b(?:an?|the|is|was|were|had|has|been|will|would|of|to|and|very)$")
_PLURAL = re.compile(r"\b(?:they|their|them)\b", re.IGNORECASE)
_SEVERAL = re.compile(r"\w\w[^\Wsiu]s\b|\b(?:and|people|children|men|women|family)\b")


def is_dangling(text: str, original: str, code: str) -> bool:
    telling = content_words(re.sub("['’]s", "", text), language(code))
    if not telling or len(text.split()) > MAX_WORDS or _DEPENDENT.match(text):
        return True
    if code != "en":
        return False
    if _UNFINISHED.search(text) or _TWO.search(original):
        return True
    if (plural := _PLURAL.search(original)) and not _SEVERAL.search(original, 0, plural.start()):
        return True
    thing = _THING.search(text)
    return _lacks_person(text) or bool(thing and len(telling) < (6 if thing["object"] else 2))


def _lacks_person(text: str) -> bool:
    """Tell whether "he" or "she" has nobody to stand for. As an object, it is not the subject."""
    for found in _PERSON.finditer(text):
        word, following = found[0].split()[0].lower(), found[1]
        is_object = word == "him" or (
            word == "her" and (not following or following in language("en").stopwords)
        )
        before = text[: found.start()]
        if not (_ANOTHER if is_object else _SOMEONE).search(before):
            return True
    return False
