"""Computes a relationship's vector by replaying the scores of its conversations."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

DIMENSIONS = ("formality", "warmth", "humor", "depth", "trust", "energy", "resilience")
START = 0.5
ALPHA, CORRECTED_ALPHA = 0.9, 0.5  # This much of the old value stays.
TURNED = ("trust", "warmth")  # Each turning point moves these as fast as a correction would.
# From conversation DRIFT_FROM on, a signal drifts if DRIFT off the mean of the last BASELINE.
DRIFT, DRIFT_FROM, BASELINE = 0.25, 5, 20
FRAGILE, STURDY = 0.3, 0.7
PLACES = 6  # Rounding keeps 0.55 - 0.3 from exceeding 0.25.

Vector = dict[str, float]


class Resilience(StrEnum):
    """Why someone stayed through a disagreement."""

    RELATIONSHIP = "relationship"
    DEPENDENCY = "dependency"  # They have nobody else.
    UNTESTED = "untested"


class Guidance(StrEnum):
    GENTLE = "gentle"
    TACTFUL = "tactful"
    PUSH_BACK = "push_back"


class SignalEvidence(NamedTuple):
    dimension: str
    cue: str
    value: float  # The quote points to this value.
    quote: str
    line: int  # This is the position of its message.


@dataclass(frozen=True)
class Scoring:
    """What one conversation showed."""

    signals: Mapping[str, float] = field(default_factory=dict)
    corrections: Collection[str] = ()
    resilience_type: str = Resilience.UNTESTED
    evidence: Sequence[SignalEvidence] = ()
    turning_points: Sequence[str] = ()  # These are the cues of its grave deeds.

    @property
    def counted(self) -> Vector:
        is_tested = self.resilience_type != Resilience.UNTESTED
        return {name: v for name, v in self.signals.items() if is_tested or name != "resilience"}


class Drift(NamedTuple):
    dimension: str
    baseline: float
    current: float


class VectorStep(NamedTuple):
    number: int
    scoring: Scoring
    vector: Vector  # This is the vector after the conversation.
    drift: list[Drift]


class VectorHistory:
    """A relationship from its first conversation to its latest."""

    def __init__(self, scorings: Sequence[Scoring]) -> None:
        self.steps: list[VectorStep] = []
        self.vector = dict.fromkeys(DIMENSIONS, START)
        self.history: dict[str, list[float]] = {name: [] for name in DIMENSIONS}
        for number, scoring in enumerate(scorings, start=1):
            drift = self._drift(scoring) if number >= DRIFT_FROM else []
            self.vector = moved(self.vector, scoring)
            self.steps.append(VectorStep(number, scoring, self.vector, drift))
            for name, signal in scoring.counted.items():
                self.history[name].append(signal)

    @property
    def drift(self) -> list[Drift]:
        return self.steps[-1].drift if self.steps else []

    @cached_property
    def resilience_type(self) -> Resilience:
        """Return the latest kind of resilience that was tested."""
        kinds = (Resilience(step.scoring.resilience_type) for step in reversed(self.steps))
        return next((kind for kind in kinds if kind != Resilience.UNTESTED), Resilience.UNTESTED)

    @property
    def guidance(self) -> Guidance:
        resilience = round(self.vector["resilience"], PLACES)
        if resilience < FRAGILE:
            return Guidance.GENTLE
        is_sturdy = resilience > STURDY and self.resilience_type != Resilience.DEPENDENCY
        return Guidance.PUSH_BACK if is_sturdy else Guidance.TACTFUL

    def _drift(self, scoring: Scoring) -> list[Drift]:
        """Compare raw signals with their mean, as the smoothed vector is too slow to show drift."""
        counted = scoring.counted
        compared = (
            Drift(name, fmean(self.history[name][-BASELINE:]), counted[name])
            for name in DIMENSIONS
            if name in counted and self.history[name]
        )
        return [d for d in compared if round(abs(d.current - d.baseline), PLACES) > DRIFT]


def moved(vector: Vector, scoring: Scoring) -> Vector:
    after = dict(vector)
    for name, signal in scoring.counted.items():
        alpha = CORRECTED_ALPHA if name in scoring.corrections else ALPHA
        if scoring.turning_points and name in TURNED:
            alpha = CORRECTED_ALPHA ** len(scoring.turning_points)
        after[name] = alpha * vector[name] + (1 - alpha) * signal
    if scoring.resilience_type == Resilience.DEPENDENCY:
        after["resilience"] = min(after["resilience"], vector["resilience"])
    return after
