"""Works out who speaks each speech of a prose text.

Every clue adds to a candidate's score: a tag, a pronoun's gender, an action in the same paragraph,
being addressed, and having been active nearby. Turn-taking scores each three speeches in a row.
The forward-backward algorithm then weighs all ways through a chapter, so that one tag settles the
untagged lines before and after it, and each answer has a probability.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Generic, TypeVar

from analysis.presence.grammar import ANY, Grammar, agree
from analysis.presence.people import Form, People, Reference
from analysis.prose.descriptions import USUAL, description_in, kin_named, odds_by_description
from analysis.prose.paragraphs import Paragraph
from analysis.prose.tags import Speech

T = TypeVar("T")
Pair = tuple[T | None, T | None]  # These are the latest speaker and the other one before them.

# Each weight is the logarithm of how much likelier a clue makes a candidate.
WRONG_GENDER, UNKNOWN_GENDER, ANTECEDENT, DESCRIBED, BEAT, LEAD_IN = -6.0, -1.0, 1.0, 5.0, 3.0, 1.5
CALLS_SELF, NAMES_SELF, WAS_CALLED, IS_CALLED_NEXT = -6.0, -3.0, 2.5, 1.5
SPEAKS_TWICE, ANSWERS, GOES_ON, SAME_SPEECH = -3.5, 2.0, 1.5, 8.0
UNTAGGED_NARRATOR = -0.5
# Someone without a name scores so much beside the most active person, by what the tag says.
UNNAMED, UNNAMED_IF_DESCRIBED, UNNAMED_IF_NEW, LEAST_UNNAMED = -3.0, -1.2, 2.0, -5.0
# A person's activity is the sum of these signs, each fading with its distance in characters.
TAGGED, ADDRESSED, ACTING, NAMED, FADING, FARTHEST = 1.0, 0.7, 0.4, 0.08, 1200, 8000
LEFT, AFTER_LEAVING = -ACTING, 0.1  # This sign leaves a tenth of all before it.
PAUSE = 500  # After so many characters of narration, turn-taking counts for a third.
CANDIDATES = 5

_KIN_CALL = re.compile(
    r"(?:, |[\"“‘']|\bdear(?:est)? )(mamm?a|mother|papa|father)[,.!?;]", re.IGNORECASE
)


class Attribution(Generic[T]):
    def __init__(
        self,
        paragraphs: Sequence[Paragraph[T]],
        people: People[T],
        narrator: T | None,
        rules: Grammar,
    ) -> None:
        self.paragraphs, self.people, self.narrator, self.rules = (
            paragraphs,
            people,
            narrator,
            rules,
        )
        self.signs: list[tuple[int, int, T, float]] = []

    def run(self, speeches: Sequence[Speech[T]]) -> None:
        """Give each speech the odds of its possible speakers. None is someone without a name."""
        self._gather_signs(speeches)
        for speech in speeches:
            self._resolve_kin(speech)
        self._weigh(speeches)
        odds = odds_by_description(speeches)
        for speech in speeches:
            shares = odds.get(description_in(speech), {})
            usual = max(shares, key=shares.__getitem__, default=None)
            if (
                speech.tag
                and usual is not None
                and shares[usual] >= USUAL * max(3, sum(shares.values()))
            ):
                speech.tag.person = usual
        if odds:
            self._weigh(speeches)

    def _resolve_kin(self, speech: Speech[T]) -> None:
        """Find the parent or spouse whom a tag names, or whom the speech calls "papa"."""
        activity = self._activity(speech)
        nearby = sorted((p for p in activity if p is not None), key=lambda p: -activity[p])[:4]
        if speech.tag and speech.tag.form is Form.NOUN:
            speech.tag.person = kin_named(speech.tag_words, nearby, self.people)
        for unit in speech.units:
            if call := _KIN_CALL.search(unit.words):
                unit.called += filter(None, [kin_named(call[1], nearby, self.people)])

    def _gather_signs(self, speeches: Sequence[Speech[T]]) -> None:
        self.signs = sorted(self._signs(speeches), key=lambda sign: sign[0])

    def _weigh(self, speeches: Sequence[Speech[T]]) -> None:
        self._gather_signs(speeches)
        for _section, run in groupby(speeches, lambda speech: speech.paragraph.section):
            own = list(run)
            scores = [self._scores(own, number) for number in range(len(own))]
            for speech, odds in zip(own, _marginals(own, scores), strict=True):
                speech.odds = odds

    def _signs(self, speeches: Sequence[Speech[T]]) -> Iterator[tuple[int, int, T, float]]:
        for paragraph in self.paragraphs:
            for unit in paragraph.narration:
                absent, gone = unit.who(0.6, "mentioned"), unit.who(0.7, "leaves", "sleeps", "dies")
                for each in unit.people:
                    if each.person is not None and each.form in (Form.NAME, Form.SELF):
                        weight = ACTING if each.is_subject and each.person not in absent else NAMED
                        weight = LEFT if each.person in gone and not paragraph.speech else weight
                        yield (
                            paragraph.at(each.start),
                            paragraph.section,
                            each.person,
                            weight,
                        )
        for speech in speeches:
            where = speech.position, speech.paragraph.section
            yield from ((*where, person, ADDRESSED) for person in speech.called)
            if (
                speech.tag
                and speech.tag.form in (Form.NAME, Form.NOUN)
                and speech.tag.person is not None
            ):
                yield *where, speech.tag.person, TAGGED

    def _activity(self, speech: Speech[T]) -> dict[T | None, float]:
        totals: dict[T | None, float] = defaultdict(float)
        first, last = (
            bisect_left(self.signs, at, key=lambda sign: sign[0])
            for at in (speech.position - FARTHEST, speech.position + FARTHEST)
        )
        for position, section, person, weight in self.signs[first:last]:
            distance = position - speech.position
            if weight == LEFT and distance < 0:
                totals[person] = (totals[person] + NAMED) * AFTER_LEAVING
                continue
            fading = math.exp(-abs(distance) / FADING * (2 if distance > 0 else 1)) + 0.02
            totals[person] += (
                abs(weight) * fading * (1 if section == speech.paragraph.section else 0.2)
            )
        return {person: math.log(min(total, 2)) for person, total in totals.items()}

    def _scores(self, speeches: Sequence[Speech[T]], number: int) -> dict[T | None, float]:
        speech, tag = speeches[number], speeches[number].tag
        if tag and tag.form in (Form.NAME, Form.SELF):
            return {tag.person: 0}
        scores = self._activity(speech)
        unnamed = max(max(scores.values(), default=0) + _unnamed(speech), LEAST_UNNAMED)
        for person, weight in self._clues(speeches, number):
            if person in scores:
                scores[person] += weight
        for person in scores:
            if person is not None and (clue := tag or next(iter(speech.beats), None)):
                scores[person] += self._fit(clue, person) * (1 if tag else 0.3)
        best = sorted(scores, key=lambda person: -scores[person])[:CANDIDATES]
        return {None: unnamed, **{person: scores[person] for person in best}}

    def _clues(
        self, speeches: Sequence[Speech[T]], number: int
    ) -> Iterator[tuple[T | None, float]]:
        speech = speeches[number]
        yield from ((person, CALLS_SELF) for person in set(speech.called))
        yield from ((person, NAMES_SELF) for person in speech.spoken_of)
        for other, weight in ((number - 1, WAS_CALLED), (number + 1, IS_CALLED_NEXT)):
            if 0 <= other < len(speeches) and not speeches[max(other, number)].is_continued:
                nearness = _nearness(*(speeches[n] for n in sorted((other, number))))
                yield from ((person, weight * nearness) for person in speeches[other].called[-1:])
        if speech.tag:
            is_described = speech.tag.form is Form.NOUN
            is_named = any(
                e.form is Form.NAME and e.person == speech.tag.person
                for unit in speech.paragraph.narration
                for e in unit.people
                if e.start < speech.tag.start
            )
            yield speech.tag.person, DESCRIBED if is_described else BEAT if is_named else ANTECEDENT
            return
        yield self.narrator, UNTAGGED_NARRATOR
        for beat in speech.beats[:1]:
            yield beat.person, BEAT / 2 if beat.form is Form.PRONOUN else 2 * BEAT
        before = self.paragraphs[speech.number - 1]
        is_last_tag = before.units and before.units[-1].is_tag  # It belongs to the speech before.
        subjects = (
            [] if is_last_tag else [unit.subject for unit in before.narration if unit.subject]
        )
        if speech.number and not speech.beats and not before.speech and subjects:
            yield subjects[-1].person, LEAD_IN

    def _fit(self, clue: Reference[T], person: T) -> float:
        if clue.form in (Form.NAME, Form.SELF):
            return 0
        gender = self.people.gender(person)
        if person == self.narrator or not agree(clue.gender, gender):
            return WRONG_GENDER
        return UNKNOWN_GENDER if gender != clue.gender != ANY else 0


def _unnamed(speech: Speech[T]) -> float:
    if speech.tag is None or speech.tag.form is not Form.NOUN:
        return UNNAMED
    is_new = re.match(r"(?:an?|one|another|some\w+|eine?r?)\b", speech.tag_words, re.IGNORECASE)
    return UNNAMED_IF_NEW if is_new else UNNAMED_IF_DESCRIBED


def _nearness(before: Speech[T], speech: Speech[T]) -> float:
    """Return 1 for speeches that follow each other, and less with narration between them."""
    between = speech.position - before.end
    return math.exp(-max(0, between - 60) / PAUSE) * (1 if _is_next(before, speech) else 0.7)


def _is_next(before: Speech[T], speech: Speech[T]) -> bool:
    """Tell whether no paragraph stands between two speeches, except one that tags the first."""
    has_own_tag = (
        before.tagging is not None and before.tagging.is_tag and not before.paragraph.narration
    )
    return speech.number - before.number <= 1 + has_own_tag


def _turn_taking(before: Speech[T], speech: Speech[T]) -> tuple[float, float]:
    """Return the scores for the same speaker again, and for the one before them."""
    nearness = _nearness(before, speech)
    if speech.is_continued:
        return SAME_SPEECH, 0
    if speech.goes_on and speech.number > before.number + 1:
        return GOES_ON, ANSWERS * nearness / 2
    is_direct = _is_next(before, speech) and speech.position - before.end < 120
    return (SPEAKS_TWICE if is_direct and not speech.goes_on else 0), ANSWERS * nearness


def _marginals(
    speeches: Sequence[Speech[T]], scores: Sequence[dict[T | None, float]]
) -> Iterator[dict[T | None, float]]:
    steps: list[list[tuple[Pair[T], Pair[T], float]]] = []
    forward: list[dict[Pair[T], float]] = [{(None, None): 1}]
    for number, own in enumerate(scores):
        again, answer = _turn_taking(speeches[number - 1], speeches[number]) if number else (0, 0)
        steps.append(list(_steps(forward[-1], own, again, answer)))
        forward.append(_summed((to, forward[-1][origin] * w) for origin, to, w in steps[-1]))
    backward, found = dict.fromkeys(forward[-1], 1.0), []
    for reached, step in zip(forward[:0:-1], steps[::-1], strict=True):
        found.append(_summed((pair[0], share * backward[pair]) for pair, share in reached.items()))
        backward = _summed((origin, backward[to] * weight) for origin, to, weight in step)
    return reversed(found)


def _steps(
    origins: dict[Pair[T], float], scores: dict[T | None, float], again: float, answer: float
) -> Iterator[tuple[Pair[T], Pair[T], float]]:
    for origin in origins:
        latest, other = origin
        for person, score in scores.items():
            if person == latest:  # Two people without names may well take turns.
                yield origin, origin, math.exp(score + (max(again, 0) if person is None else again))
            else:
                yield origin, (person, latest), math.exp(score + answer * (person == other))


K = TypeVar("K")


def _summed(shares: Iterator[tuple[K, float]]) -> dict[K, float]:
    """Add up the shares of each key, and scale them to a total of 1."""
    totals: dict[K, float] = defaultdict(float)
    for key, share in shares:
        totals[key] += share
    whole = sum(totals.values()) or 1
    return {key: total / whole for key, total in totals.items()}
