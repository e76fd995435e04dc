"""Repeats the lines on deeds with other names, so that a head does not go by who is named."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from analysis.text.language import language
from analysis.text.names import Mention, replace_mentions
from training.relationships.lines import DeedLine


def with_other_names(labelled: Sequence[DeedLine]) -> Iterator[DeedLine]:
    chance = random.Random(0)  # noqa: S311
    pools: dict[bool, list[str]] = defaultdict(list)
    for line in labelled:
        pools[line.language == "zh"] += _names(line)
    for line in labelled:
        if names := _names(line):
            others = {name: chance.choice(pools[line.language == "zh"]) for name in names}
            yield _renamed(line, others)


def _names(line: DeedLine) -> list[str]:
    words = (line.text[start:end] for _person, start, end in line.people)
    common = language(line.language).stopwords
    return [w for w in words if len(w) > 1 and not w.islower() and w.lower() not in common]


def _renamed(line: DeedLine, others: dict[str, str]) -> DeedLine:
    written = [Mention(line.text[start:end], start, end) for _who, start, end in line.people]
    people, shift = [], 0
    for person, (old, start, end) in zip(line.people, written, strict=True):
        growth = len(others.get(old, old)) - len(old)
        people.append(Mention(person.thing, start + shift, end + shift + growth))
        shift += growth
    text = replace_mentions(line.text, written, lambda old: others.get(old, old))
    return line._replace(text=text, people=people)
