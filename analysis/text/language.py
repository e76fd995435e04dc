"""The languages that text analysis knows. Each is a TOML file of word lists and phrases."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

CODES = ("en", "de", "zh")

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
UNSPACED = HAN + "\u3040-\u30ff"  # These scripts put no spaces between words.
LETTER = rf"[^\W_{UNSPACED}]"  # This matches a letter or digit of any other script.

_NAMES = {
    "en": r"^en\b|^en_|engli|英",
    "de": r"^de\b|^de_|german|deutsch|德",
    "zh": r"^zh|chines|mandarin|中文|汉语|漢語|普通话",
}
_HAN = re.compile(f"[{HAN}]")


def plain(text: str) -> str:
    """Return the text in lower case and NFKC form, which word lists are matched against."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


class WordList:
    """Words set apart by spaces. `_` joins a phrase, `*` allows more letters, `+` a few words."""

    def __init__(self, entries: str) -> None:
        longest_first = sorted(plain(entries).split(), key=len, reverse=True)
        choices = self._choices(longest_first)
        if _HAN.search(entries):
            self._search = re.compile(choices)
        else:
            self._search = re.compile(rf"\b(?:{choices})\b(?!'t)")  # "Won't" does not match "won".

    @classmethod
    def _choices(cls, entries: list[str]) -> str:
        """Join the entries into one pattern, grouped by first letter to make a search faster."""
        groups = defaultdict(list)
        for entry in entries:
            letter, pattern = entry[0] if entry[0].isalnum() else "", cls._pattern(entry)
            groups[letter].append(pattern.removeprefix(letter))
        return "|".join(f"{letter}(?:{'|'.join(rests)})" for letter, rests in groups.items())

    @staticmethod
    def _pattern(entry: str) -> str:
        gap = r"\w{0,6}" if _HAN.search(entry) else r"(?: [\w']+){0,4}"
        pattern = re.escape(entry).replace(r"_\+", r"\+").replace(r"\+", gap)
        return pattern.replace(r"\*", r"\w{0,20}").replace("_", " ")

    def find(self, plain_text: str) -> Iterator[re.Match[str]]:
        return self._search.finditer(plain_text)

    def occurs_in(self, plain_text: str) -> bool:
        return self._search.search(plain_text) is not None

    def blank_out(self, plain_text: str) -> str:
        return self._search.sub(lambda found: " " * len(found[0]), plain_text)


class Language:
    def __init__(self, code: str, data: dict[str, Any]) -> None:
        self.code = code
        self.stemmer: str | None = data.get("stemmer")
        self.months = {name: n for n, name in enumerate(data["months"].split(), start=1)}
        self.negation_reach: tuple[int, int] = tuple(data["negation_reach"])

        sets = {name: frozenset(plain(words).split()) for name, words in data["sets"].items()}
        self.stopwords = sets["stopwords"]
        self.determiners = sets["determiners"]
        self.locatives = sets["locatives"]
        self.vague_nouns = sets["vague"]
        self.common_words = sets["common"] | self.stopwords

        lists = {name: WordList(words) for name, words in data["lists"].items()}
        self.idioms = lists["idioms"]
        self.negations = lists["negations"]
        self.hedges = lists["hedges"]
        self.first_person = lists["first_person"]
        self.third_person = lists["third_person"]
        self.sameness = lists["sameness"]
        self.numbers = lists["numbers"]
        self.times = lists["times"]
        self.actors = lists["actors"]
        self.turns = lists["turns"]
        self.retractions = lists["retractions"]
        self.looks = lists["looks"]

        self.absence: dict[str, str] = data["absence"]
        self.statements: dict[str, str] = data["statements"]
        self.phrases: dict[str, Any] = data["phrases"]

    def __repr__(self) -> str:
        return f"<Language {self.code}>"


@cache
def lexicon(package: str, code: str) -> dict[str, Any]:
    """Return the words and phrases that a package keeps in its `languages` folder.

    English stands in for a language that has none.
    """
    source = files(package) / "languages" / f"{code if code in CODES else 'en'}.toml"
    return tomllib.loads(source.read_text(encoding="utf-8"))


@cache
def word_lists(package: str, code: str, table: str) -> dict[str, WordList]:
    return {name: WordList(words) for name, words in lexicon(package, code)[table].items()}


@cache
def language(code: str) -> Language:
    return Language(code, lexicon("analysis.text", code)) if code in CODES else language("en")


def language_named(name: str) -> str | None:
    """Return the code for a name such as `de-AT`, `German` or `简体中文`."""
    return next((code for code, names in _NAMES.items() if re.search(names, plain(name))), None)
