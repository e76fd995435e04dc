"""Suggests who the people of a prose text are. The user decides."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher

from analysis.presence.speakers import NAME, TITLE, WORD, named
from analysis.text.language import HAN, language, lexicon, plain
from analysis.text.words import tagged_chinese

MOST = 40
MANNERS = "笑喜怒惊问答又大地乃遂叹"  # what stands between a Chinese name and its verb
READ = 1_500_000  # characters


def suggest(text: str, code: str) -> Counter[str]:
    """Each name with how often it occurs."""
    sample = text[:READ]
    found = (_chinese if code == "zh" else _spaced)(sample, code)
    return Counter(dict(Counter({name: sample.count(name) for name in found}).most_common(MOST)))


def likely_same(names: Iterable[str]) -> dict[str, str]:
    """For a name, the one other that it may be a form of. Guard 1 and Guard 2 are not alike."""
    keys = {name: plain(name) for name in list(names)[: 5 * MOST]}
    found: dict[str, str] = {}
    for name, key in keys.items():
        fuller = [other for other in keys if other != name and _is_form(key, keys[other])]
        if len(fuller) == 1 and found.get(fuller[0]) != name:
            found[name] = fuller[0]
    return found


def _is_form(name: str, other: str) -> bool:
    if re.search(r"\d", name + other):
        return False
    is_titled = re.match(r"(?:lady|lord|mrs?|miss|frau|herr|young|old)\b", other)  # another person
    is_part = set(name.split()) < set(other.split()) and not is_titled
    is_ending = not name.isascii() and other.endswith(name)
    is_misspelt = len(name) > 8 and SequenceMatcher(None, name, other).ratio() > 0.92
    return is_part or is_ending or is_misspelt


def _spaced(text: str, code: str) -> set[str]:
    spoke = {(_trimmed(name, code), verb) for name, verb in named(text, code)}
    speakers = {name for name, _verb in spoke}
    titled = {_trimmed(name, code) for name in re.findall(rf"\b{TITLE}({NAME})", text)}
    often = Counter[str]()
    if code == "en":  # which has capitals for little but names
        acting = r"(?<![.!?\"“] )(?<!^)(?<!\b(?:in|at|to|of) )(?<!\bthe )"
        acting += rf"\b({NAME})(?:['’]s\b| [a-z]+(?:ed|s)\b| had\b)"
        often.update(_trimmed(name, code) for name in re.findall(acting, text, re.MULTILINE))
        openers = Counter(re.findall(rf"\b({WORD}) (?:[a-z]+ed|had|was|and {WORD})\b", text))
        often.update(_trimmed(name, code) for name in re.findall(rf", ({WORD})[,.?!]", text))
        often.update({name: n for name, n in openers.items() if _trimmed(name, code)})
    people = speakers | {name for name in titled if text.count(name) > 1}
    people |= {name for name, count in often.items() if count > 1}
    if code == "en":
        people -= _ordinary(people, text, spoke)
    people -= {""}
    # A surname or first name that only one full name has is found as that one.
    bearers = Counter(word for name in people if " " in name for word in {*name.split()})
    return {name for name in people if " " in name or bearers[name] != 1}


def _ordinary(names: set[str], text: str, spoke: set[tuple[str, str]]) -> set[str]:
    """English words that have a capital only as a date does, or at the start of a sentence."""
    words = lexicon(__package__, "en")
    speaking = {name for name, verb in spoke if verb in words["speaking"].split()}
    within = {name for name, _verb in spoke}.intersection(re.findall(rf"[a-z,] ({WORD})\b", text))
    small, dates = set(re.findall(r"\b[a-z]+\b", text)), words["dates"].split()
    return {
        name
        for name in names - speaking
        if name.lower() in dates or (name.lower() in small and name not in within)
    }


def _trimmed(name: str, code: str) -> str:
    lang, words = language(code), re.sub(f"^.*{TITLE}", "", f"{name} ").split()
    ordinary = lang.stopwords if code == "de" else lang.common_words
    while words and (plain(words[0]) in ordinary or re.fullmatch(TITLE, f"{words[0]} ")):
        words.pop(0)
    return " ".join(words)


def _chinese(text: str, code: str) -> set[str]:
    """The tagger takes many a phrase for a name, so one must also speak or have a surname."""
    words = lexicon(__package__, code)
    verbs, surnames = "|".join(words["saying"].split()), tuple(words["surnames"].split())
    tagged = Counter(word for word, tag in tagged_chinese(text) if tag.startswith("nr"))
    speaking = Counter(re.findall(rf"(?<![{HAN}])([{HAN}]{{2,3}}?)(?:{verbs})[：:，]", text))
    repeated = (name for name, count in speaking.items() if count > 1)
    names = {name for name in repeated if not name.endswith(tuple(MANNERS))}
    for word, _count in tagged.most_common(5 * MOST):
        is_longer = word.startswith(surnames) and text.count(word[:2]) > 2 * text.count(word)
        name = word[:2] if is_longer and word[:2] not in surnames else word
        is_called = name.startswith(surnames) or name in speaking or f"“{name}" in text
        names |= {name} if len(name) > 1 and is_called and text.count(name) > 2 else set()
    names = {name for name in names if not re.search("[一二三两众诸]|[军士人们]$", name[-2:])}
    names = {name for name in names if not re.match(words["times"], name)}
    return {name for name in names if not any(other != name and other in name for other in names)}
