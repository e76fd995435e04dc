"""Finds who does what to whom in a sentence. `training/LABELS.md` says what each label means."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import permutations
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from analysis.heads.features import OTHER, TARGET, word_features
from analysis.meaning.head import Floats, Weights, sigmoid, tokens_within
from analysis.relationships.head import Inputs, logits
from analysis.text.names import Mention, replace_mentions

T = TypeVar("T", bound=Hashable)

TO_SOMEONE_DEAR = "+"  # A deed that ends in this was done to someone who is dear to its target.
WRONGS = ("kills", "harms", "robs", "betrays", "kills+", "harms+")
RESCUES = ("saves", "saves+")
OFFENDS, HELPS, DEAR = "offends", "helps", "dear"
# The labels of one group count together, as it matters less which of them it is.
GROUPS = (WRONGS[:4], WRONGS[4:], ("saves",), ("saves+",), (OFFENDS,), (HELPS,), (DEAR,))
LABELS = tuple(label for group in GROUPS for label in group)
SURE, SURE_IF_TOLD = 0.5, 0.7  # People speak of deeds far more often than they tell of one.
MAX_PEOPLE = 4  # Only the first so many people of a sentence are paired.
REACH = 8  # Distances from a person are told apart up to this many tokens.
PLACES = 2 * (2 * REACH + 1) + 2

# "Her" and "ihr" own something unless a small word or the clause's end follows.
_POSSESSIVE = re.compile(
    r"(?i:his|their|sein(?:e[mnrs]?)?)\b|ihre[mnrs]?\b|ihr(?= [A-ZÄÖÜ])|[他她](?=的)"
    r"|[Hh]er(?= \w)(?! (?:an?|the|to|in|into|on|of|off|out|up|down|from|with|for|at|by|and)\b)"
)


class Sentence(NamedTuple, Generic[T]):
    text: str
    people: Sequence[Mention[T | None]]  # Someone who is not known is None.
    states: Floats
    offsets: NDArray[np.intp]


class FoundDeed(NamedTuple, Generic[T]):
    kind: str
    doer: T
    target: T
    chance: float


def deeds_in(
    sentence: Sentence[T], members: Sequence[Weights], least: float = SURE
) -> Iterator[FoundDeed[T]]:
    """Yield each deed. One that the head sees both ways round, it has not understood."""
    found = list(_candidates(sentence, members, least))
    ways = {deed[:3] for deed in found}
    return (d for d in found if d.kind not in WRONGS or (d.kind, d.target, d.doer) not in ways)


def _candidates(
    sentence: Sentence[T], members: Sequence[Weights], least: float
) -> Iterator[FoundDeed[T]]:
    for doer, target in pairs_in(sentence):
        scores = sigmoid(logits(inputs_of(sentence, doer, target), members))
        chances = dict(zip([*LABELS, *GROUPS], scores.tolist(), strict=True))
        for group in GROUPS:
            if chances[group] >= least:
                yield FoundDeed(max(group, key=chances.__getitem__), doer, target, chances[group])


def pairs_in(sentence: Sentence[T]) -> Iterator[tuple[T, T]]:
    known = dict.fromkeys(each.thing for each in sentence.people if each.thing is not None)
    return permutations(list(known)[:MAX_PEOPLE], 2)


def inputs_of(sentence: Sentence[T], doer: T, target: T) -> Inputs:
    people = _without_needless_pronouns(sentence)
    marks = {person: np.zeros(len(sentence.states), bool) for person in (doer, target, None)}
    for person, start, end in people:
        marks[person if person in marks else None] |= tokens_within(sentence.offsets, start, end)
    width = 2 * REACH + 1
    places = [_distances(marks[doer]), width + _distances(marks[target]), 2 * width + marks[None]]
    names: dict[T | None, str] = {doer: TARGET, target: OTHER}
    worded = replace_mentions(sentence.text, people, lambda who: f" {names.get(who, 'Kim')} ")
    hashes = word_features(worded, "")
    return Inputs(sentence.states, np.stack(places, axis=1), hashes, np.zeros(0, np.float32))


def _without_needless_pronouns(sentence: Sentence[T]) -> list[Mention[T | None]]:
    """Leave it to the head who "his" is in "A robs B and kills his son", as grammar cannot tell."""
    pronouns = {
        each
        for each in sentence.people
        if (found := _POSSESSIVE.match(sentence.text, each.start)) and found.end() == each.end
    }
    named = {each.thing for each in sentence.people if each not in pronouns} | {None}
    return [each for each in sentence.people if each not in pronouns or each.thing not in named]


def _distances(is_marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return each token's distance from the nearest marked one, as a row number."""
    marked = np.flatnonzero(is_marked) if is_marked.any() else np.array([len(is_marked) + REACH])
    offsets = np.arange(len(is_marked))[:, None] - marked
    nearest = offsets[np.arange(len(offsets)), np.abs(offsets).argmin(axis=1)]
    return np.asarray(nearest.clip(-REACH, REACH) + REACH)
