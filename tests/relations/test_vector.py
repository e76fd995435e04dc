import random
from fractions import Fraction

import pytest

from relations.vector import DIMENSIONS, Scoring, VectorHistory


def course_of(dimension, *signals, kind="relationship"):
    return VectorHistory([Scoring({dimension: signal}, (), kind) for signal in signals])


def test_the_vector_is_the_weighted_sum_of_its_signals():
    chance = random.Random(7)
    scorings = []
    for _ in range(40):
        signals = {name: chance.random() for name in chance.sample(DIMENSIONS, 4)}
        scorings.append(Scoring(signals, chance.sample(sorted(signals), 1), "relationship"))
    for name in DIMENSIONS:
        # From the latest back: each signal's share is its rate times what later ones left.
        total, left = Fraction(0), Fraction(1)
        for scoring in (s for s in reversed(scorings) if name in s.signals):
            rate = Fraction(1, 2) if name in scoring.corrections else Fraction(1, 10)
            total += left * rate * Fraction(scoring.signals[name])
            left *= 1 - rate
        assert VectorHistory(scorings).vector[name] == pytest.approx(total + left / 2, abs=1e-12)


@pytest.mark.parametrize(
    ("signals", "drift"),
    [
        ([0.9] * 4 + [0.1], (0.9, 0.1)),
        ([0.9] * 3 + [0.1], None),
        ([0.3] * 4 + [0.55], None),
        ([0.3] * 4 + [0.550001], (0.3, 0.550001)),
        ([0.0] * 30 + [1.0] * 21, None),
    ],
)
def test_drift(signals, drift):
    found = [(d.baseline, d.current) for d in course_of("warmth", *signals).drift]
    assert found == ([pytest.approx(drift)] if drift else [])


def test_a_constant_signal_never_warns():
    assert not any(step.drift for step in course_of("trust", *[1.0] * 60).steps)


@pytest.mark.parametrize(
    ("kind", "signal", "after"),
    [
        ("relationship", 1, 0.55),
        ("dependency", 1, 0.5),
        ("dependency", 0, 0.45),
        ("untested", 0, 0.5),
    ],
)
def test_dependency_never_raises_resilience(kind, signal, after):
    assert course_of("resilience", signal, kind=kind).vector["resilience"] == pytest.approx(after)


@pytest.mark.parametrize(
    ("signal", "guidance"),
    [(0.09, "gentle"), (0.1, "tactful"), (0.9, "tactful"), (0.91, "push_back")],
)
def test_guidance_changes_strictly_beyond_its_bounds(signal, guidance):
    scoring = Scoring({"resilience": signal}, ["resilience"], "relationship")
    assert VectorHistory([scoring]).guidance == guidance


def test_dependency_withholds_push_back_while_it_is_the_latest_tested_kind():
    history = [Scoring({"resilience": 1}, (), "relationship")] * 10
    for kind, guidance in [
        ("dependency", "tactful"),
        ("untested", "tactful"),
        ("relationship", "push_back"),
    ]:
        history.append(Scoring({"resilience": 1}, (), kind))
        assert VectorHistory(history).guidance == guidance
