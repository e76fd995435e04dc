"""Computes one character's relationships with the others. Each scene counts as one conversation.

It is worked out on reading, from that character's own memories. So it knows only what they
witnessed, and follows every retcon, erasure and `as_of` with nothing to keep in step.
"""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from core.errors import NotFound
from memories.knowledge import Viewpoint, appearances, known_node_ids
from relations.models import ScoreSource
from relations.scene_scores import ScoredScene, scored_scenes, with_quotes, witnessed
from relations.turning_points import Feelings, with_reactions
from relations.vector import Scoring, VectorHistory
from worlds.directory import Directory
from worlds.models import Node


class Meeting(NamedTuple):
    scene_id: int
    time: int
    sequence: int
    scoring: Scoring
    source: str


@dataclass(frozen=True)
class Bond:
    other: Node
    meetings: list[Meeting]

    @cached_property
    def course(self) -> VectorHistory:
        return VectorHistory([meeting.scoring for meeting in self.meetings])


def bonds_of(
    viewpoint: Viewpoint, directory: Directory | None = None, *, in_view: Set[UUID] = frozenset()
) -> list[Bond]:
    """Return a character's bonds without their evidence, those with the most meetings first.

    Entries that a model has `in_view` need not have been scored yet.
    """
    directory = directory or Directory(viewpoint.simulation)
    meetings = _meetings(viewpoint, scored_scenes(viewpoint, directory, in_view))
    bonds = (
        Bond(directory.nodes[pk], own) for pk, own in meetings.items() if pk in directory.nodes
    )
    return sorted(bonds, key=lambda bond: (-len(bond.meetings), bond.other.slug))


def bond_with(viewpoint: Viewpoint, other: Node, directory: Directory | None = None) -> Bond:
    """Return one bond, with the evidence that the character still remembers."""
    if other == viewpoint.character:
        raise NotFound
    directory = directory or Directory(viewpoint.simulation)
    scenes = scored_scenes(viewpoint, directory, frozenset())
    met_in = {meeting.scene_id for meeting in _meetings(viewpoint, scenes).get(other.pk, [])}
    quoted = with_quotes(scenes, met_in, viewpoint, directory)
    return Bond(other, _meetings(viewpoint, quoted).get(other.pk, []))


def _meetings(viewpoint: Viewpoint, scenes: Sequence[ScoredScene]) -> dict[UUID, list[Meeting]]:
    rescored, meetings = _scores_by_hand(viewpoint), defaultdict(list)
    feelings = Feelings(viewpoint.character.pk, (deed for scene in scenes for deed in scene.deeds))
    for scene in scenes:
        reactions = feelings.reactions(scene.deeds)
        for other in dict.fromkeys([*scene.talk, *reactions]):
            scoring, source = rescored.get((scene.pk, other)), ScoreSource.RESCORED
            if scoring is None:
                scoring = with_reactions(scene.talk.get(other, Scoring()), reactions.get(other, []))
                scoring = replace(scoring, evidence=[e for e in scoring.evidence if e.quote])
                source = ScoreSource.ESTIMATED
            feelings.follow(other, scoring)
            meetings[other].append(Meeting(*scene[:3], scoring, source))
    return _as_a_player_sees(meetings, viewpoint) if viewpoint.for_player else meetings


def _scores_by_hand(viewpoint: Viewpoint) -> dict[tuple[int, UUID], Scoring]:
    theirs = viewpoint.simulation.scene_scores.filter(character=viewpoint.character)
    by_then = (row for row in theirs if viewpoint.moment.includes(row.sequence, row.story_time))
    last = {(row.scene_id, row.other_id): row for row in by_then}
    return {meeting: row.scoring for meeting, row in last.items() if not row.is_withdrawn}


def _as_a_player_sees(
    meetings: dict[UUID, list[Meeting]], viewpoint: Viewpoint
) -> dict[UUID, list[Meeting]]:
    """A player does not learn who was only listening."""
    noticed = appearances(viewpoint, witnessed(viewpoint), "turn__scene")
    return {
        other: seen
        for other in known_node_ids(viewpoint) & meetings.keys()
        if (seen := [each for each in meetings[other] if (each.scene_id, other) in noticed])
    }
