"""How a statement can be held. Confidence is how firmly the stance is held, whichever it is."""

from enum import StrEnum

STEP = 0.1  # what one proposal can do to confidence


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
    """1 towards the statement, -1 against it, 0 neither way."""
    if stance == Stance.UNCERTAIN:
        return 0
    return 1 if stance in (Stance.BELIEVES, Stance.SUSPECTS) else -1


def compatible(one: str, other: str) -> bool:
    return leaning(one) * leaning(other) >= 0


def nudged(confidence: float, *, supported: bool, contradicted: bool) -> float:
    """One step for new evidence on a side, however many memories it is."""
    return round(min(1.0, max(0.0, confidence + STEP * (supported - contradicted))), 6)
