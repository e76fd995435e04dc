"""Works out what the deeds that a character knows of mean to them, scene after scene."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple
from uuid import UUID

from analysis.relationships.deeds import DEAR, HELPS, OFFENDS, RESCUES, TO_SOMEONE_DEAR, WRONGS
from relations.cues import MEANINGS, TURNING_POINTS
from relations.estimates import trimmed
from relations.scene_exchanges import KnownDeed
from relations.vector import DIMENSIONS, START, TURNED, Scoring, SignalEvidence, Vector, moved

FOND = 0.53  # From this warmth on, someone is dear without a word about the tie.
MOST_PER_SCENE = 2  # More turning points than these move a relationship no further.


class Reaction(NamedTuple):
    cue: str
    deed: KnownDeed


class Feelings:
    """Follows one character's vectors, as what a deed means depends on whom they are fond of."""

    def __init__(self, character: UUID, deeds: Iterable[KnownDeed]) -> None:
        self.character = character
        ties = ({deed.doer, deed.target} for deed in deeds if deed.kind == DEAR)
        self._kin = {other for tie in ties if character in tie for other in tie}
        self._vectors: dict[UUID, Vector] = defaultdict(lambda: dict.fromkeys(DIMENSIONS, START))
        self._known: set[tuple[str, UUID]] = set()

    def reactions(self, deeds: Sequence[KnownDeed]) -> dict[UUID, list[Reaction]]:
        """Return what a scene's deeds mean, by whom they concern. Old news turns nothing."""
        found: dict[UUID, dict[object, Reaction]] = defaultdict(dict)
        known = set(self._known)
        for deed in deeds:
            for other, cue in self._cues(deed):
                is_turning = cue in TURNING_POINTS
                if not (is_turning and deed.is_told and (cue, other) in known):
                    found[other].setdefault(cue, Reaction(cue, deed))
                    self._known.add((cue, other))
        return {other: list(some.values()) for other, some in found.items()}

    def follow(self, other: UUID, scoring: Scoring) -> None:
        self._vectors[other] = moved(self._vectors[other], scoring)

    def _cues(self, deed: KnownDeed) -> Iterator[tuple[UUID, str]]:
        kind, doer, target, *_rest = deed
        is_kind = kind in (*RESCUES, HELPS)
        if kind == DEAR:
            return
        if doer == self.character:
            if not deed.is_told:
                yield target, "was_kind" if is_kind else "was_harsh"
        elif kind in (OFFENDS, HELPS):
            if target == self.character:
                yield doer, "kindness" if is_kind else "slighted"
        elif target == self.character or (
            self._is_dear(target) and not kind.endswith(TO_SOMEONE_DEAR)
        ):
            is_own = target == self.character and not kind.endswith(TO_SOMEONE_DEAR)
            yield doer, ("harmed" if kind in WRONGS else "helped") + "_dear" * (not is_own)

    def _is_dear(self, other: UUID) -> bool:
        return other in self._kin or self._vectors[other]["warmth"] >= FOND


def with_reactions(scoring: Scoring, reactions: Sequence[Reaction]) -> Scoring:
    """Add deeds to the scoring of a scene's talk. They weigh more, and a grave one decides."""
    turning = [each for each in reactions if each.cue in TURNING_POINTS][-MOST_PER_SCENE:]
    found = [(name, TURNING_POINTS[each.cue], each) for each in turning for name in TURNED] or [
        (name, effect.value, each)
        for each in reactions
        for name, effect in MEANINGS[each.cue].items()
    ]
    evidence = [SignalEvidence(n, r.cue, v, trimmed(r.deed.quote), 0) for n, v, r in found]
    signals = dict(scoring.signals)
    for name in {each.dimension for each in evidence}:
        values = [each.value for each in evidence if each.dimension == name]
        talk = [] if turning else [signals.get(name, START)]
        signals[name] = round(fmean([*values, *values, *talk]), 2)
    return replace(
        scoring,
        signals={name: signals[name] for name in DIMENSIONS if name in signals},
        evidence=[
            *evidence,
            *(e for e in scoring.evidence if not (turning and e.dimension in TURNED)),
        ],
        turning_points=[each.cue for each in turning],
    )
