"""Finds where a text has someone leave or come in, so that each part has its own witnesses."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from analysis.text.language import lexicon
from analysis.text.names import Mention
from analysis.text.sentences import QUOTATION, sentences

T = TypeVar("T")

REACH = 200  # characters on either side of a name

_CLAUSE_END = re.compile(r"[,;.!\n，；。！][\s*.!]*|\Z")


class Movement(NamedTuple, Generic[T]):
    at: int
    who: T
    enters: bool


class PresenceSpan(NamedTuple, Generic[T]):
    """Whoever leaves witnesses their own leaving, and whoever comes in their coming in."""

    text: str
    entering: list[T]
    leaving: list[T]


def pieces(
    text: str, people: Sequence[Mention[T]], speaker: T | None, code: str
) -> list[PresenceSpan[T]]:
    """They add up to the text. What stands in quotation marks is talk, and moves nobody."""
    told = QUOTATION.sub(lambda found: "\n".rjust(len(found[0])), text)
    subjects = [person for person in people if told[person.start] == text[person.start]]
    if speaker is not None:
        actions = list(_patterns(code)["oneself"].finditer(told))[::2]
        subjects += [Mention(speaker, *action.span()) for action in actions]
    found, start, entering = [], 0, list[T]()
    moves = sorted(_movements(told, subjects, people, code), key=lambda move: move.at)
    for at, group in groupby(moves, lambda move: move.at):
        here = list(group)
        leaving = [move.who for move in here if not move.enters]
        if leaving or any(map(str.isalnum, text[start:at])):
            found.append(PresenceSpan(text[start:at], entering, leaving))
            start, entering = at, []
        entering += [move.who for move in here if move.enters]
    if found and not any(map(str.isalnum, text[start:])):
        return [*found[:-1], found[-1]._replace(text=found[-1].text + text[start:])]
    return [*found, PresenceSpan(text[start:], entering, [])]


def _movements(
    told: str, subjects: Sequence[Mention[T]], people: Sequence[Mention[T]], code: str
) -> Iterator[Movement[T]]:
    patterns, end = _patterns(code), 0
    waiting = sorted(subjects, key=lambda subject: -subject.start)
    for sentence in sentences(told):
        start, end = end, end + len(sentence)
        is_question = sentence.rstrip(" *\n").endswith(("?", "？"))
        while waiting and waiting[-1].start < end:
            who, first, last = waiting.pop()
            if is_question:
                continue
            before = told[max(start, first - REACH) : first]
            after = told[last : min(end, last + REACH)]
            before = "" if told[first] == "*" else before
            if patterns["before_exit"].search(before) and (way := patterns["exit"].match(after)):
                yield Movement(_after_exit(told, last + way.end(), people), who, False)
            elif patterns["before_entrance"].search(before) and patterns["entrance"].match(after):
                yield Movement(first if len(before.split()) > 1 else first - len(before), who, True)


def _after_exit(told: str, position: int, people: Sequence[Mention[T]]) -> int:
    """The end of its clause or, if that goes on to someone else, their name."""
    stop = next(_CLAUSE_END.finditer(told, position)).end()
    following = bisect_left(people, position, key=lambda person: person.start)
    return min(stop, people[following].start) if following < len(people) else stop


@cache
def _patterns(code: str) -> dict[str, re.Pattern[str]]:
    words = lexicon(__package__, code)
    whole = words | {way: words["manner"] + words[way] for way in ("exit", "entrance")}
    return {name: re.compile(pattern, re.I | re.X) for name, pattern in whole.items()}
