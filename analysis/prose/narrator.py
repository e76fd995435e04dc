"""Finds who "I" is in a story that is told in the first person."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from analysis.presence.grammar import grammar
from analysis.presence.people import Form, People
from analysis.prose.paragraphs import Block, Paragraph, cut_into_units, paragraphs_of
from analysis.prose.tags import Speech, speeches_in

T = TypeVar("T")

READ = 150_000  # The narrator is looked for in so many characters.
FIRST_PERSON = 0.15  # At least this share of the narrated paragraphs has an "I".


def _is_first_person(paragraphs: Sequence[Paragraph[T]]) -> bool:
    told = [paragraph.narration for paragraph in paragraphs if paragraph.narration]
    own = sum(any(e.form is Form.SELF for unit in units for e in unit.people) for units in told)
    return own > 0 and own >= FIRST_PERSON * len(told)


def _most_addressed(paragraphs: Sequence[Paragraph[T]], speeches: Sequence[Speech[T]]) -> T | None:
    """Return the one whom others answer by name, and whom the narration hardly ever names."""
    named = (
        e for p in paragraphs for unit in p.narration for e in unit.people if e.form is Form.NAME
    )
    narrated = Counter(each.person for each in named)
    called = Counter(person for speech in speeches for person in speech.called)
    for pair in pairwise(speeches):
        for own, other in (pair, pair[::-1]):
            if own.tag and own.tag.form is Form.SELF:
                called.update(2 * other.called)
                called.subtract(4 * own.called)
    unnamed = [person for person, count in called.items() if count > 3 * narrated[person]]
    return max(unnamed, key=called.__getitem__, default=None)


def narrator_of(blocks: Sequence[Block], people: People[str], code: str) -> str:
    """Return who "I" is. One whom nobody names is called the narrator."""
    paragraphs: list[Paragraph[str]] = paragraphs_of(blocks)
    paragraphs, rules = [each for each in paragraphs if each.position < READ], grammar(code)
    cut_into_units(paragraphs, people, rules)
    if not _is_first_person(paragraphs):
        return ""
    speeches = speeches_in(paragraphs, rules)
    has_lines = any(speech.tag and speech.tag.form is Form.SELF for speech in speeches)
    return _most_addressed(paragraphs, speeches) or (rules.narrator if has_lines else "")
