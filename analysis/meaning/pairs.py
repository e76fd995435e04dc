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
from analysis.meaning.labels import OBLIGATIONS, TOPICS, WHEREABOUTS, Relation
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
SURE = {"same": 0.7, "ending": 0.62, "ending elsewhere": 0.85, "moved": 0.5, "follows": 0.35}
# Two conflict if the log odds of that reach this, helped by the likeness of the entries' own words.
CONFLICTING, BY_COSINE, BY_SHARED_WORD = 0.9, 2, 0.7
# With the entailment model, these weigh those odds, the statements' cosine, a shared word, how
# clearly each contradicts the other, and their length. The last is the bias.
CONFLICT_WEIGHTS = (0.33, 4.5, 0.45, 0.13, -0.5, 0.3)
NEWS = 0.3  # From this probability on, a statement may tell of a change.
# What is no news can only repeat or contradict. The entailment model is spared a doubtful pair with
# less than the first cosine, and the way back if it is so sure that they are unrelated.
UNLIKE, ALIKE, UNRELATED = 0.6, 0.8, 3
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
    is_doubtful: bool = False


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
    if change >= NEWS or topic in GROUPS[0]:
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
    members = head.weights_of("pairs", encoder.model)
    if entailment is None:
        rows = list(chances(features(pairs, None), members)) if pairs else []
        return [
            verdict(row, *pair, is_conflict=_contradict_by_vectors(row, *pair, encoder))
            for pair, row in zip(pairs, rows, strict=True)
        ]
    asked = [n for n, pair in enumerate(pairs) if _is_worth_asking(*pair)]
    answers = zip(
        asked, entailment([(pairs[n][0].text, pairs[n][1].text) for n in asked]), strict=True
    )
    forth = {n: answer for n, answer in answers if not _is_settled(*pairs[n], answer)}
    back = entailment([(pairs[n][1].text, pairs[n][0].text) for n in forth])
    found = [Relation.APART] * len(pairs)
    for n, *ways in zip(forth, forth.values(), back, strict=True):
        row = chances(_with_entailment(pairs[n], *ways), members)
        found[n] = verdict(row, *pairs[n], is_conflict=_contradict(row, *pairs[n], *ways))
    return found


def chances(rows: Floats, members: Sequence[Weights]) -> Floats:
    hidden = (((rows @ w["hidden"] + w["hidden_bias"]).clip(min=0), w) for w in members)
    return np.asarray(
        np.mean([head.softmax(h @ w["output"] + w["output_bias"]) for h, w in hidden], 0)
    )


def verdict(row: Floats, earlier: Side, later: Side, *, is_conflict: bool) -> Relation:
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
    if earlier.topic in WHEREABOUTS and later.topic in WHEREABOUTS:
        least = SURE["moved"]  # A thing is in one place at a time.
    may_have_changed = later.change >= NEWS or later.topic == earlier.topic
    if may_have_changed and changed > clashing and changed + clashing >= least:
        return Relation.UPDATE
    if is_conflict:
        return Relation.CONFLICT
    doubt = 1 - chance[Relation.APART] - chance[Relation.SAME]
    return Relation.FOLLOWS if doubt >= SURE["follows"] else Relation.APART


def _is_worth_asking(earlier: Side, later: Side) -> bool:
    if _is_news(earlier, later) or not (earlier.is_doubtful or later.is_doubtful):
        return True
    denials = {language("en").negations.occurs_in(plain(side.text)) for side in (earlier, later)}
    return len(denials) > 1 or float(earlier.vector @ later.vector) >= UNLIKE


def _is_news(earlier: Side, later: Side) -> bool:
    has_state = earlier.topic in (*OBLIGATIONS, *WHEREABOUTS)
    return not earlier.is_doubtful and (later.change >= NEWS or has_state)


def _is_settled(earlier: Side, later: Side, forth: Floats) -> bool:
    is_unrelated = forth[2] - forth[:2].max() > UNRELATED and earlier.vector @ later.vector < ALIKE
    return bool(is_unrelated) and not _is_news(earlier, later)


def _contradict(row: Floats, earlier: Side, later: Side, *ways: Floats) -> bool:
    clearness = min(way[0] - way[2] for way in ways)
    size = np.log(len(earlier.text) * len(later.text))
    signs = [_conflict_odds(row), earlier.vector @ later.vector, _share_a_word(earlier, later)]
    return bool(np.dot([*signs, clearness, size, 1], CONFLICT_WEIGHTS) > 0)


def _contradict_by_vectors(row: Floats, earlier: Side, later: Side, encoder: Encoder) -> bool:
    odds = _conflict_odds(row)
    changed, clashing = (row[LABELS.index(each)] for each in (Relation.UPDATE, Relation.CONFLICT))
    if clashing <= changed / 2 or odds + BY_COSINE + BY_SHARED_WORD < CONFLICTING:
        return False
    first, second = vectors_of([f"{earlier.quote}.", f"{later.quote}."], encoder)
    likeness = BY_COSINE * (first @ second) + BY_SHARED_WORD * _share_a_word(earlier, later)
    return bool(odds + likeness >= CONFLICTING)


def _conflict_odds(row: Floats) -> float:
    chance = row[LABELS.index(Relation.CONFLICT)]
    return float(np.log((chance + 1e-4) / (1 - chance + 1e-4)))


def _share_a_word(earlier: Side, later: Side) -> bool:
    lang = detect(f"{earlier.quote} {later.quote}", "en")
    return not set(terms(earlier.quote, lang)).isdisjoint(terms(later.quote, lang))


def features(pairs: Sequence[tuple[Side, Side]], entailment: Entailment | None) -> Floats:
    if entailment is None:
        rows = np.array([_surface(earlier, later) for earlier, later in pairs], np.float32)
        first, second = (np.array([pair[n].vector for pair in pairs]) for n in (0, 1))
        return np.hstack(
            [rows, 40 * first * second, 4 * np.abs(first - second), 2 * (second - first)]
        )
    texts = [(earlier.text, later.text) for earlier, later in pairs]
    forth, back = entailment(texts), entailment([pair[::-1] for pair in texts])
    return np.array(list(map(_with_entailment, pairs, forth, back)))


def _with_entailment(pair: tuple[Side, Side], forth: Floats, back: Floats) -> Floats:
    ways = (part for way in (forth, back) for part in (way[:3] / 3, way[3:]))
    return np.hstack([_surface(*pair), *ways], dtype=np.float32)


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
