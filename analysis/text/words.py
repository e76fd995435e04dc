"""Finds words, their stems, and the terms that a search matches."""

import hashlib
import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

from analysis.text.language import LETTER, UNSPACED, Language, language, plain

WORD = re.compile(rf"{LETTER}+(?:['’]{LETTER}+)*")
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")

_ACCENTS = re.compile("[\u0300-\u036f]")
_SIGN = re.compile(r"(?<![\w-])-(?=\d)")
_SPACE_BY_UNSPACED = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_CHINESE_NOUNS = {"n", "nr", "nrt", "ns", "nz"}
_NOT_NOUNS = ("ed", "ly", "ing")
_GERMAN_PARTICIPLE = re.compile(r"^ge(?=\w{4,}(?:t|en)$)")
_GERMAN_ENDING = re.compile(r"(?<=\w{4})(?:e?te[nt]?|e?st|e?[nt]|e)$")
_stemmers = threading.local()  # A stemmer must not be shared between threads.


def stem(word: str, lang: Language) -> str:
    algorithm = lang.stemmer or "english"
    if not (stemmer := getattr(_stemmers, algorithm, None)):
        stemmer = Stemmer.Stemmer(algorithm, 0)
        setattr(_stemmers, algorithm, stemmer)
    bare: str = stemmer.stemWord(word)
    return bare if bare.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", bare))


def root(word: str, lang: Language) -> str:
    """Return a stem that is also equal for klettert and Klettern, which the stemmer keeps apart."""
    if lang.code == "de":
        word = _GERMAN_ENDING.sub("", _GERMAN_PARTICIPLE.sub("", word))
    return stem(word, lang)


def unspaced_terms(text: str) -> list[str]:
    """Return Chinese characters singly and in pairs, so that no word is lost to a wrong split."""
    stopwords = language("zh").stopwords
    found: list[str] = []
    for run in UNSPACED_RUN.findall(plain(text)):
        pairs = (run[start : start + 2] for start in range(len(run) - 1))
        found.extend(term for term in (*run, *pairs) if term not in stopwords)
    return found


def terms(text: str, lang: Language) -> list[str]:
    """Return the stems of the words that carry meaning. O'Brien and OBrien are one term."""
    words = (word for word in WORD.findall(plain(text)) if word not in lang.stopwords)
    stems = [stem(word.removesuffix("'s").replace("'", ""), lang) for word in words]
    return stems + unspaced_terms(text)


def tagged_chinese(text: str) -> list[tuple[str, str]]:
    """Return each word with its part of speech."""
    import rjieba  # This loads a dictionary of 40 MB, which most worlds never need.

    return rjieba.tag(text)


def content_words(text: str, lang: Language) -> list[str]:
    """Return the words that carry meaning, as they are written."""
    if lang.code == "zh":
        words = [word for word, tag in tagged_chinese(text) if tag[0] in "nvamtsil" or tag == "eng"]
    else:
        words = WORD.findall(text)
    return [word for word in words if plain(word) not in lang.stopwords]


def proper_names(text: str, lang: Language) -> list[str]:
    """Return the capitalised words within sentences. Only in English are those names."""
    return _CAPITALISED.findall(text) if lang.code == "en" else []


def nouns(text: str, lang: Language) -> Iterator[str]:
    """Yield the words that are likely to name a thing."""
    if lang.code == "zh":
        tagged = tagged_chinese(text)
        yield from (word for word, tag in tagged if tag in _CHINESE_NOUNS and len(word) > 1)
        return
    for clause in re.split(r"[^\w\s'’-]", text):
        words = WORD.findall(clause)
        if lang.code == "de":  # German capitalises every noun.
            yield from (w for w in words[1:] if w[0].isupper() and plain(w) not in lang.stopwords)
        else:
            yield from _heads_of_phrases(words, lang)


def _heads_of_phrases(words: list[str], lang: Language) -> Iterator[str]:
    """Yield the last word of each phrase that begins with a determiner, a number or an owner."""
    head, in_phrase = "", False
    for word in [*words, "."]:
        lowered = plain(word)
        is_small = word == "." or lowered in lang.stopwords or word.isdigit()
        if head and (is_small or word.endswith(_NOT_NOUNS) or word in lang.common_words):
            if len(head) < 7 or not head.endswith(_NOT_NOUNS):  # Take "ring", not "breathing".
                yield head
            head, in_phrase = "", False
        if lowered in lang.determiners or word.isdigit() or lowered.endswith("'s"):
            head, in_phrase = "", True
        elif is_small:
            in_phrase = False
        elif in_phrase:
            head = word


def normal_form(text: str) -> str:
    """Return a form of the text that ignores case, width, punctuation and spacing."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    signed = _SIGN.sub("−", folded)  # -5 is not 5
    spaced = "".join(" " if unicodedata.category(mark)[0] in "PC" else mark for mark in signed)
    return _SPACE_BY_UNSPACED.sub("", " ".join(spaced.split()))


def digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode(errors="replace")).hexdigest()


@lru_cache(maxsize=50_000)
def term_of(word: str, lang: Language) -> str:
    """Return the term under which recall indexes a word."""
    return root(word.removesuffix("'s").replace("'", ""), lang)


def search_terms(text: str, lang: Language) -> list[str]:
    """Return the terms by which recall finds a text, as often as each occurs in it."""
    words = (word for word in WORD.findall(plain(text)) if word not in lang.stopwords)
    found = filter(None, (term_of(word, lang) for word in words))
    return [*found, *(() if text.isascii() else unspaced_terms(text))]
