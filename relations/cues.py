"""Says which way each cue of tone, and each kind of deed, pulls a relationship's dimensions."""

from typing import NamedTuple


class Effect(NamedTuple):
    value: float
    weight: float


# A cue's first dimension is the one that it is about.
MEANINGS: dict[str, dict[str, Effect]] = {
    "affection": {"warmth": Effect(0.95, 1.5), "trust": Effect(0.75, 0.5)},
    "thanks": {"warmth": Effect(0.8, 0.7), "trust": Effect(0.65, 0.3)},
    "care": {"warmth": Effect(0.85, 1), "trust": Effect(0.65, 0.3)},
    "businesslike": {"warmth": Effect(0.15, 1)},
    "hostile": {"warmth": Effect(0.0, 2), "trust": Effect(0.2, 0.7)},
    "joke": {"humor": Effect(0.95, 1), "warmth": Effect(0.7, 0.3)},
    "earnest": {"humor": Effect(0.1, 1)},
    "reflection": {"depth": Effect(0.95, 1.2)},
    "task": {"depth": Effect(0.15, 0.7)},
    "disclosure": {
        "trust": Effect(0.95, 1.5),
        "depth": Effect(0.8, 0.7),
        "warmth": Effect(0.7, 0.4),
    },
    "reliance": {"trust": Effect(0.9, 1.5)},
    "distrust": {"trust": Effect(0.05, 1.5)},
    "eager": {"energy": Effect(0.95, 1)},
    "weary": {"energy": Effect(0.1, 1)},
    "slighted": {"warmth": Effect(0.05, 2), "trust": Effect(0.2, 1)},
    "kindness": {"warmth": Effect(0.9, 2), "trust": Effect(0.8, 1)},
    "was_kind": {"warmth": Effect(0.9, 2)},
    "was_harsh": {"warmth": Effect(0.05, 2)},
}
FELT_BY_BOTH = {"affection", "thanks", "care", "hostile", "joke", "disclosure", "reliance"}
# A turning point sets the signals of trust and warmth to its value.
TURNING_POINTS = {"harmed": 0.0, "harmed_dear": 0.0, "helped": 0.95, "helped_dear": 0.95}


def is_about(cue: str, dimension: str) -> bool:
    """Tell whether a cue shows a dimension itself, and does not only touch it in passing."""
    return next(iter(MEANINGS.get(cue, [dimension]))) == dimension
