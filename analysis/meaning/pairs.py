"""Judges how a later statement bears on an earlier one.

A small head weighs what the entailment model makes of the pair with their topics, their likeness,
and whether the later one tells of a change. For other languages than English it has no entailment
model, and reads the two sentence vectors instead.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from analysis.meaning import head
from analysis.meaning.head import Encoder, Floats, Weights
from analysis.meaning.labels import OBLIGATIONS, TOPICS, Relation
from analysis.text.language import language, plain
from analysis.text.language_detection import detect
from analysis.text.words import terms

Entailment = Callable[[Sequence[tuple[str, str]]], list[Floats]]

SUBJECT = "Sam"  # The models read every statement with this name for its subject.
LABELS: list[Relation] = [relation for relation in Relation if relation is not Relation.FOLLOWS]
NEAREST = 3
# News is judged from the first likeness on, and the rest from the second.
NEAR, VERY_NEAR = 0.42, 0.52
SAME_TOPIC = 0.2  # This is added to the cosine of two statements on one topic.
# These are the least probabilities for each verdict.
SURE = {"same": 0.7, "ending": 0.62, "ending elsewhere": 0.85, "follows": 0.35}
# Two conflict if the log odds of that reach this, helped by the likeness of the entries' own words.
CONFLICTING, BY_COSINE, BY_SHARED_WORD = 0.9, 2, 0.7
# Topics that can bear on each other count as one.
GROUPS = (
    ("promise", "debt", "kept", "broken"),
    ("likes", "dislikes", "habit"),
    ("holds", "where", "owns"),
    ("job", "study", "identity"),
    ("partner", "bond"),
    ("family", "death", "pet"),
)
_GROUP_OF = {topic: group[0] for group in GROUPS for topic in group}
_FIGURE = re.compile(r"\d+")


class Side(NamedTuple):
    text: str  # Its subject is called SUBJECT.
    topic: str
    change: float
    vector: Floats
    quote: str = ""  # These are the entry's own words.


def vectors_of(texts: Sequence[str], encoder: Encoder) -> list[Floats]:
    means = (states.mean(axis=0) for states in encoder.states(texts))
    return [mean / np.linalg.norm(mean) for mean in means]


def anonymous(text: str, name: str) -> str:
    return text.replace(name, SUBJECT)


def likeness(cosines: Floats, topics: Sequence[str], topic: str) -> Floats:
    """Return how likely other statements are to bear on one with this topic."""
    group = _GROUP_OF.get(topic, topic)
    kinship = [
        (other == topic) / 2 + (_GROUP_OF.get(other, other) == group) / 2 for other in topics
    ]
    return np.asarray(cosines + SAME_TOPIC * np.array(kinship, np.float32))


def reach(topic: str, change: float, *, is_doubtful: bool) -> tuple[int, float]:
    """Return with how many others a statement is compared, and how alike they have to be."""
    if change >= 0.3 or topic in GROUPS[0]:
        return NEAREST - is_doubtful, NEAR
    return NEAREST - 1 - is_doubtful, VERY_NEAR


def may_involve_two(topic: str, other: str) -> bool:
    """Tell whether statements on these topics can bear on each other if their subjects differ."""
    groups = {_GROUP_OF.get(topic), _GROUP_OF.get(other)}
    return len(groups) == 1 and groups <= {"promise", "holds", "partner"}


def judge(
    pairs: Sequence[tuple[Side, Side]], encoder: Encoder, entailment: Entailment | None
) -> list[Relation]:
    """Return the relation of each earlier and later statement."""
    if not pairs:
        return []
    rows = chances(features(pairs, entailment), head.weights_of("pairs", encoder.model))
    return [verdict(row, *pair, encoder) for pair, row in zip(pairs, rows, strict=True)]


def chances(rows: Floats, members: Sequence[Weights]) -> Floats:
    hidden = (((rows @ w["hidden"] + w["hidden_bias"]).clip(min=0), w) for w in members)
    return np.asarray(
        np.mean([head.softmax(h @ w["output"] + w["output_bias"]) for h, w in hidden], 0)
    )


def verdict(row: Floats, earlier: Side, later: Side, encoder: Encoder) -> Relation:
    chance = dict(zip(LABELS, row.tolist(), strict=True))
    if chance[Relation.SAME] >= SURE["same"] and not _adds_particulars(earlier.text, later.text):
        return Relation.SAME
    if earlier.topic in OBLIGATIONS:
        chance[Relation.BROKEN] += chance[Relation.CONFLICT]  # To deny a promise is to break it.
        ending = max((Relation.KEPT, Relation.BROKEN), key=chance.__getitem__)
        if chance[ending] >= SURE["ending"]:
            return ending
    changed, clashing = chance[Relation.UPDATE], chance[Relation.CONFLICT]
    is_one_matter = _GROUP_OF.get(earlier.topic, earlier.topic) == _GROUP_OF.get(
        later.topic, later.topic
    )
    least = SURE["ending" if is_one_matter else "ending elsewhere"]
    may_have_changed = later.change >= 0.3 or later.topic == earlier.topic
    if may_have_changed and changed > clashing and changed + clashing >= least:
        return Relation.UPDATE
    if clashing > changed / 2 and _is_conflict(clashing, earlier, later, encoder):
        return Relation.CONFLICT
    doubt = 1 - chance[Relation.APART] - chance[Relation.SAME]
    return Relation.FOLLOWS if doubt >= SURE["follows"] else Relation.APART


def _is_conflict(chance: float, earlier: Side, later: Side, encoder: Encoder) -> bool:
    odds = np.log(chance / (1 - chance + 1e-6) + 1e-6)
    if odds + BY_COSINE + BY_SHARED_WORD < CONFLICTING:
        return False
    quotes = [f"{earlier.quote}.", f"{later.quote}."]
    (first, second), lang = vectors_of(quotes, encoder), detect(" ".join(quotes), "en")
    shares_word = not set(terms(quotes[0], lang)).isdisjoint(terms(quotes[1], lang))
    return bool(odds + BY_COSINE * (first @ second) + BY_SHARED_WORD * shares_word >= CONFLICTING)


def features(pairs: Sequence[tuple[Side, Side]], entailment: Entailment | None) -> Floats:
    rows = np.array([_surface(earlier, later) for earlier, later in pairs], np.float32)
    if entailment is None:
        first, second = (np.array([pair[n].vector for pair in pairs]) for n in (0, 1))
        return np.hstack(
            [rows, 40 * first * second, 4 * np.abs(first - second), 2 * (second - first)]
        )
    texts = [(earlier.text, later.text) for earlier, later in pairs]
    judged = np.array(entailment([*texts, *(pair[::-1] for pair in texts)]))
    judged[:, :3] /= 3
    return np.hstack([rows, judged[: len(pairs)], judged[len(pairs) :]])


def _surface(earlier: Side, later: Side) -> list[float]:
    lang = detect(earlier.text + " " + later.text, "en")
    old, new = (set(terms(side.text.replace(SUBJECT, ""), lang)) for side in (earlier, later))
    denials = [lang.negations.occurs_in(plain(side.text)) for side in (earlier, later)]
    figures = [set(_FIGURE.findall(side.text)) for side in (earlier, later)]
    kinship = likeness(np.zeros(1, np.float32), [earlier.topic], later.topic)[0] / SAME_TOPIC
    values = [
        2 * float(earlier.vector @ later.vector) - 1,
        *(kinship, earlier.change, later.change, *denials, denials[0] != denials[1]),
        *(len(old & new) / max(1, len(side)) for side in (old, new)),
        all(figures) and figures[0] != figures[1],
    ]
    topics = [side.topic == topic for side in (earlier, later) for topic in TOPICS]
    return [*(3.0 * value for value in values), *map(float, topics)]


def _adds_particulars(earlier: str, later: str) -> bool:
    """Tell whether the later one has a figure or a name of its own, which a merge would lose."""
    english = language("en")
    known = plain(earlier)
    is_english = detect(later, "en") is english
    names = re.findall(r"(?<=[\w,] )[A-Z][a-z]{2,}", later) if is_english else []
    return any(plain(word) not in known for word in [*_FIGURE.findall(later), *names])
