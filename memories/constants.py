"""The terms that the rules, the database and the API share."""

from enum import StrEnum


class Tier(StrEnum):
    SHORT = "short"
    MEDIUM = "medium"
    LONG = "long"

    @property
    def depth(self) -> int:
        return list(Tier).index(self)


class MemoryState(StrEnum):
    HELD = "held"
    FADED = "faded"  # Time would have taken it, but its world has forgetting off.
    FORGOTTEN = "forgotten"


DRAWS_ON_EARLIER = "draws_on_earlier"  # An appraisal with this key may have words of earlier lines.
