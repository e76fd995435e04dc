import re

from analysis.meaning.rewording.parties import (
    ANTECEDENT,
    LISTENER,
    SPEAKER,
    Parties,
    Rewording,
    words,
)

_PRONOUN = re.compile("(?<![自忘迷])(?:([我咱俺])|[你您])[们俩]?")


def reword(clause: str, parties: Parties) -> Rewording | None:
    """Return the clause with names for its pronouns, or None if it cannot stand alone."""
    if clause.startswith(("它", "他们", "她们")):
        return None

    def named(found: re.Match[str]) -> str:
        is_owner = clause.startswith(tuple(words("zh", "kin")), found.end())
        return (SPEAKER if found[1] else LISTENER) + "的" * is_owner

    return Rewording(re.sub("^[他她]", ANTECEDENT, _PRONOUN.sub(named, clause)))
