"""The terms that the rules, the database and the API share."""

from collections.abc import Iterable
from enum import StrEnum

TRAUMA = "#trauma"


class Tier(StrEnum):
    SHORT = "short"
    MEDIUM = "medium"
    LONG = "long"

    @property
    def depth(self) -> int:
        return list(Tier).index(self)


class State(StrEnum):
    HELD = "held"
    FADED = "faded"  # time would have taken it, but its world has forgetting off
    FORGOTTEN = "forgotten"


class Category(StrEnum):
    TRAUMA = "trauma"
    TRIUMPH = "triumph"
    RELATIONSHIP = "relationship"
    SKILL = "skill"
    SECRET = "secret"  # noqa: S105
    OTHER = "other"


def normal_tags(tags: Iterable[str]) -> list[str]:
    """Each tag once, with one `#` before it."""
    names = (" ".join(tag.lstrip("#＃").split()) for tag in tags)
    by_meaning: dict[str, str] = {}
    for name in filter(None, names):
        by_meaning.setdefault(name.casefold(), f"#{name}")
    return list(by_meaning.values())


def has_tag(tags: Iterable[str], wanted: str) -> bool:
    return any(tag.casefold() == wanted for tag in tags)
