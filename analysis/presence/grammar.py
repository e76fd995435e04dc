"""The pronouns, titles and small words of a language, by which people are named."""

import re
from functools import cache

from analysis.text.language import lexicon

MALE, FEMALE, ANY = "male", "female", "any"


class Grammar:
    def __init__(self, code: str) -> None:
        data = lexicon(__package__, code)

        def words(name: str) -> frozenset[str]:
            return frozenset(data[name].lower().split())

        def genders(name: str) -> dict[str, str]:
            return {word: key for key, listed in data[name].items() for word in listed.split()}

        self.code, self.is_spaced = code, code != "zh"
        self.oneself, self.subjects = words("oneself"), words("subjects")
        self.possessives, self.determiners = words("possessives"), words("determiners")
        self.prepositions, self.conjunctions = words("prepositions"), words("conjunctions")
        self.subordinators, self.unreal = words("subordinators"), words("unreal")
        self.saying, self.continuing = words("saying"), words("continuing")
        self.pronouns, self.titles, self.nouns = map(genders, ("pronouns", "titles", "nouns"))
        self.elsewhere, self.narrator = re.compile(data["elsewhere"], re.I | re.X), data["narrator"]
        self.salutation = re.compile(rf"\W*(?:{data['salutations']})", re.IGNORECASE)
        pronouns, nouns = _any_of(*self.oneself, *self.pronouns), _any_of(*self.nouns)
        if self.is_spaced:
            described = rf"(?:{_any_of(*self.determiners)}) (?:[^\W\d]+ )??(?P<noun>{nouns})"
            self.person = re.compile(rf"\b(?:{described}|{pronouns})\b", re.IGNORECASE)
        else:
            self.person = re.compile(rf"(?P<noun>{nouns})|(?<!其)(?:{pronouns})(?!们)")

    def word_before(self, text: str, position: int) -> str:
        """Return the word or the mark before a position, in lower case."""
        before = text[max(0, position - 20) : position].rstrip(" _*")
        found = re.search(r"\w+$|.$" if self.is_spaced else ".$", before, re.DOTALL)
        return found[0].lower() if found else ""

    def has_any(self, words: frozenset[str], text: str) -> bool:
        if self.is_spaced:
            return not words.isdisjoint(re.findall(r"\w+", text.lower()))
        return any(word in text for word in words)


@cache
def grammar(code: str) -> Grammar:
    return Grammar(code)


def agree(gender: str, other: str) -> bool:
    return gender == other or ANY in (gender, other)


def _any_of(*words: str) -> str:
    return "|".join(sorted(words, key=lambda word: (-len(word), word)))
