"""Defines the stances of a claim. Confidence is how firmly the stance is held, whichever it is."""

from enum import StrEnum

STEP = 0.1  # One proposal moves the confidence by this much.


class Stance(StrEnum):
    BELIEVES = "believes"
    SUSPECTS = "suspects"
    UNCERTAIN = "uncertain"
    DOUBTS = "doubts"
    DENIES = "denies"


STARTING_CONFIDENCE: dict[str, float] = {
    Stance.BELIEVES: 0.65,
    Stance.SUSPECTS: 0.45,
    Stance.UNCERTAIN: 0.35,
    Stance.DOUBTS: 0.40,
    Stance.DENIES: 0.65,
}


def leaning(stance: str) -> int:
    """Return 1 if the stance accepts the statement, -1 if it rejects it, and otherwise 0."""
    if stance == Stance.UNCERTAIN:
        return 0
    return 1 if stance in (Stance.BELIEVES, Stance.SUSPECTS) else -1


def compatible(one: str, other: str) -> bool:
    return leaning(one) * leaning(other) >= 0


def adjusted(confidence: float, *, supported: bool, contradicted: bool) -> float:
    """Move the confidence one step for each side with new evidence, however much there is."""
    return round(min(1.0, max(0.0, confidence + STEP * (supported - contradicted))), 6)
