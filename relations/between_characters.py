"""Computes one character's relationships with the others. Each scene counts as one conversation.

It is worked out on reading, from that character's own memories. So it knows only what they
witnessed, and follows every retcon, erasure and `as_of` with nothing to keep in step.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from django.core.cache import cache
from django.db import transaction
from django.db.models import Count, Max, Min, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from analysis.text.words import digest
from core.errors import NotFound
from memories.attribution import split_speech
from memories.cache_keys import CacheStamp
from memories.constants import MemoryState
from memories.knowledge import Viewpoint, appearances, earlier_values, known, known_node_ids
from memories.models import Telling, Transition
from memories.tier_lists import CACHE_SECONDS
from relations.estimates import estimate
from relations.models import ScoreSource
from relations.scene_exchanges import Exchange, SceneEntry, exchanges
from relations.vector import Scoring, VectorHistory
from worlds.directory import Directory
from worlds.models import EventType, Node, Turn

MAX_MEMORIES = 20_000  # Only the latest ones count.

Scores = dict[UUID, Scoring]  # There is one for each other character in a scene.


class Meeting(NamedTuple):
    scene_id: int
    time: int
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
    theirs = viewpoint.simulation.scene_scores.filter(character=viewpoint.character)
    by_hand = (row for row in theirs if viewpoint.moment.includes(row.sequence, row.story_time))
    last = {(row.scene_id, row.other_id): row for row in by_hand}
    rescored = {meeting: row.scoring for meeting, row in last.items() if not row.is_withdrawn}
    meetings = defaultdict(list)
    noticed = None
    if viewpoint.for_player:
        noticed = appearances(viewpoint, _witnessed(viewpoint), "turn__scene")
    for scene_id, time, scores in _scored_scenes(viewpoint, directory, in_view):
        for other, scoring in scores.items():
            if noticed is not None and (scene_id, other) not in noticed:
                continue  # A player does not learn who was only listening.
            is_rescored = (scene_id, other) in rescored
            source = ScoreSource.RESCORED if is_rescored else ScoreSource.ESTIMATED
            counted = rescored.get((scene_id, other), scoring)
            meetings[other].append(Meeting(scene_id, time, counted, source))
    nodes = directory.nodes
    met = known_node_ids(viewpoint) & nodes.keys() if viewpoint.for_player else nodes
    bonds = (Bond(nodes[other], when) for other, when in meetings.items() if other in met)
    return sorted(bonds, key=lambda bond: (-len(bond.meetings), bond.other.slug))


def bond_with(viewpoint: Viewpoint, other: Node, directory: Directory | None = None) -> Bond:
    """Return one bond, with the evidence that the character still remembers."""
    if other == viewpoint.character:
        raise NotFound
    directory = directory or Directory(viewpoint.simulation)
    bond = next((b for b in bonds_of(viewpoint, directory) if b.other == other), Bond(other, []))
    estimated = [m.scene_id for m in bond.meetings if m.source == ScoreSource.ESTIMATED]
    scenes = _scene_entries(viewpoint, estimated, directory)
    held = set(known(viewpoint).filter(turn__scene__in=estimated).values_list("atom", flat=True))
    meetings = []
    for meeting in bond.meetings:
        heard = scenes.get(meeting.scene_id, [])
        if exchange := exchanges(heard, viewpoint.character.pk, directory).get(other.pk):
            scoring = _score(exchange, directory)
            evidence = [e for e in scoring.evidence if exchange.memory_ids[e.line] in held]
            meeting = meeting._replace(scoring=replace(scoring, evidence=evidence))
        meetings.append(meeting)
    return Bond(other, meetings)


def _witnessed(viewpoint: Viewpoint) -> QuerySet[Any]:
    """Return the memories that count. Forgotten ones do, because feelings outlast their causes."""
    rows = known(replace(viewpoint, for_player=False), with_forgotten=True)
    rows = rows.filter(turn__isnull=False, via_narrator=False)
    rows = rows.exclude(turn__telling__kind=Telling.Kind.VERBATIM)
    beyond = rows.order_by("-sequence").values("sequence")[MAX_MEMORIES : MAX_MEMORIES + 1]
    rows = rows.filter(sequence__gt=Coalesce(Subquery(beyond), 0))
    # A memory lost to a blackout never registered: it was forgotten before any transition.
    first = Transition.objects.filter(remembrance=OuterRef("pk")).values("from_state")[:1]
    rows = rows.alias(began=Coalesce(Subquery(first), "state"))
    is_blank = Q(state_then=MemoryState.FORGOTTEN, began=MemoryState.FORGOTTEN)
    taken_in: QuerySet[Any] = rows.exclude(event_type=EventType.DREAMED).exclude(is_blank)
    return taken_in


def _scored_scenes(
    viewpoint: Viewpoint, directory: Directory, in_view: Set[UUID]
) -> list[tuple[int, int, Scores]]:
    """Score each scene, reading again only those that changed. The cache holds no text."""
    key, now = f"bonds:{digest(viewpoint.key, directory.digest)}", CacheStamp.of(viewpoint)
    seen, scenes = cache.get(key, (None, {}))
    if not (seen and now.differs_only_in(seen, in_view)):
        rows = _witnessed(viewpoint).values_list("turn__scene")
        marks = rows.annotate(Min("learned_at"), Count("pk"), Max("pk"), Max("revision"))
        in_order = marks.annotate(first=Min("sequence")).order_by("learned_at__min", "first")
        present = {scene: tuple(mark) for scene, *mark in in_order}
        stale = [scene for scene, mark in present.items() if scenes.get(scene, [None])[0] != mark]
        for scene, heard in _scene_entries(viewpoint, stale, directory).items():
            found = exchanges(heard, viewpoint.character.pk, directory)
            scores = {pk: replace(_score(e, directory), evidence=()) for pk, e in found.items()}
            scenes[scene] = (present[scene], scores)
        scenes = {scene: scenes[scene] for scene in present if scene in scenes}
        # A preview is rolled back and its revisions are reused, so cache only on commit.
        transaction.on_commit(lambda: cache.set(key, (now, scenes), CACHE_SECONDS))
    return [(scene, mark[0], scores) for scene, (mark, scores) in scenes.items()]


def _score(exchange: Exchange, directory: Directory) -> Scoring:
    return estimate(exchange.lines, directory.simulation.world.language, mutual=True)


def _scene_entries(
    viewpoint: Viewpoint, scene_ids: Collection[int], directory: Directory
) -> dict[int, list[SceneEntry]]:
    rows = _witnessed(viewpoint).filter(turn__scene__in=scene_ids)
    turn_fields = ("turn", "turn__scene", "turn__type")
    text_fields = ("atom", "atom__speaker", "atom__summary", "wording")
    found = list(rows.order_by("sequence").values_list("pk", *turn_fields, *text_fields))
    witnesses = _witnesses([turn for _pk, turn, *_rest in found])
    earlier = earlier_values(viewpoint.moment, [pk for pk, *_rest in found])
    scenes = defaultdict(list)
    for pk, turn, scene, kind, atom, voice, summary, wording in found:
        wording = earlier[pk].get("wording", wording)
        speaker = directory.nodes.get(voice)
        words = split_speech(wording or summary, speaker.title if speaker else None)[1]
        if kind == Turn.Type.NARRATION or speaker:
            said_by = voice if kind == Turn.Type.DIALOG else None
            scenes[scene].append(SceneEntry(atom, words, said_by, frozenset(witnesses[turn])))
    return scenes


def _witnesses(turn_ids: Sequence[UUID]) -> dict[UUID, list[UUID]]:
    by_turn = defaultdict(list)
    links = Turn.witnesses.through.objects.filter(turn__in=turn_ids)
    for turn, witness in links.values_list("turn", "node"):
        by_turn[turn].append(witness)
    return by_turn
