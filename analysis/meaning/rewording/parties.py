from functools import cache
from typing import NamedTuple

from analysis.text.language import lexicon

# These stand in a rewording for the people whose names are put in afterwards.
SPEAKER, LISTENER, ANTECEDENT = "\ue000", "\ue001", "\ue002"


class Parties(NamedTuple):
    """What is known about a clause, apart from its words."""

    is_speech: bool
    begins_with_name: bool
    before: str = ""  # This is the text that leads up to the clause.


class Rewording(NamedTuple):
    text: str
    is_quoted: bool = False  # Grammar gave no way to reword it, so it stays in its speaker's voice.


@cache
def words(code: str, name: str) -> frozenset[str]:
    return frozenset(lexicon("analysis.meaning", code)[name].split())


def table(code: str, name: str) -> dict[str, str]:
    return dict(lexicon("analysis.meaning", code)[name])
