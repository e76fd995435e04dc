"""Prose that the program writes in a world's language, whatever the interface's language is."""

from collections.abc import Sequence
from typing import NamedTuple

from analysis.text.language import Language


class Span(NamedTuple):
    """A length of time as people say it. A negative amount lies in the future."""

    amount: int
    unit: str
    exact: bool = True


def listing(items: Sequence[str], lang: Language) -> str:
    comma, conjunction = lang.phrases["comma"], lang.phrases["and"]
    return f"{comma.join(items[:-1])}{conjunction}{items[-1]}" if len(items) > 1 else "".join(items)


def duration(span: Span, lang: Language) -> str:
    """Return a length of time in words, such as "three months"."""
    words, size = lang.phrases["time"], abs(span.amount)
    one, many = words[span.unit]
    number = words["numerals"][size] if size < len(words["numerals"]) else str(size)
    return str(one if size == 1 else many.format(number))


def relative(span: Span, lang: Language) -> str:
    """Return a relative time in words, such as "about three months ago" or "in two days"."""
    words = lang.phrases["time"]
    if span.amount == 0:
        return str(words["now"])
    if span.unit == "day" and span.amount == 1:
        return str(words["yesterday"])
    length = duration(span, lang)
    if not span.exact:
        length = words["about"].format(length)
    return str(words["past" if span.amount > 0 else "future"].format(length))
