"""The tags and categories that a memory can have."""

from collections.abc import Iterable
from enum import StrEnum

TRAUMA = "#trauma"


class Category(StrEnum):
    TRAUMA = "trauma"
    TRIUMPH = "triumph"
    RELATIONSHIP = "relationship"
    SKILL = "skill"
    SECRET = "secret"  # noqa: S105
    OTHER = "other"


def normal_tags(tags: Iterable[str]) -> list[str]:
    """Return each tag once, with one `#` before it."""
    names = (" ".join(tag.lstrip("#＃").split()) for tag in tags)
    by_meaning: dict[str, str] = {}
    for name in filter(None, names):
        by_meaning.setdefault(name.casefold(), f"#{name}")
    return list(by_meaning.values())


def has_tag(tags: Iterable[str], wanted: str) -> bool:
    return any(tag.casefold() == wanted for tag in tags)
