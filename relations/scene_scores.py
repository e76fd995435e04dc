"""Scores the scenes that a character has witnessed, from what was read in their entries."""

from collections import defaultdict
from collections.abc import Collection, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple
from uuid import UUID

from django.core.cache import cache
from django.db import transaction
from django.db.models import Count, Max, Min, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from analysis.relationships.conduct import Conduct
from analysis.text.words import digest
from memories import ratings
from memories.attribution import split_speech
from memories.cache_keys import CacheStamp
from memories.constants import MemoryState
from memories.knowledge import Viewpoint, earlier_values, known
from memories.models import Telling, Transition
from memories.statements import DISBELIEF
from memories.tier_lists import CACHE_SECONDS
from relations.estimates import estimate
from relations.scene_exchanges import KnownDeed, SceneEntry, deeds_in, exchanges
from relations.vector import Scoring
from worlds.directory import Directory
from worlds.models import EventType, Turn

MAX_MEMORIES = 20_000  # Only the latest ones count.


class ScoredScene(NamedTuple):
    pk: int
    time: int
    sequence: int
    talk: dict[UUID, Scoring]  # There is one for each other character in it.
    deeds: list[KnownDeed]


def witnessed(viewpoint: Viewpoint) -> QuerySet[Any]:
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


def scored_scenes(
    viewpoint: Viewpoint, directory: Directory, in_view: Set[UUID]
) -> list[ScoredScene]:
    """Score each scene, reading again only those that changed. The cache holds no text."""
    key = f"scenes:{digest(viewpoint.key, viewpoint.names.version, directory.digest)}"
    now, (seen, scenes) = CacheStamp.of(viewpoint), cache.get(key, (None, {}))
    if not (seen and now.differs_only_in(seen, in_view)):
        rows = witnessed(viewpoint).values_list("turn__scene")
        marks = rows.annotate(time=Min("learned_at"), first=Min("sequence"))
        marks = marks.annotate(Count("pk"), Max("pk"), Max("revision")).order_by("time", "first")
        present = {scene: tuple(mark) for scene, *mark in marks}
        stale = [scene for scene, mark in present.items() if scenes.get(scene, [None])[0] != mark]
        for pk, heard in _scene_entries(viewpoint, stale, directory).items():
            time, first, *_rest = present[pk]
            scored = ScoredScene(pk, time, first, *_score(heard, viewpoint, directory, set()))
            scenes[pk] = (present[pk], scored)
        scenes = {scene: scenes[scene] for scene in present if scene in scenes}
        # A preview is rolled back and its revisions are reused, so cache only on commit.
        transaction.on_commit(lambda: cache.set(key, (now, scenes), CACHE_SECONDS))
    return [scored for _mark, scored in scenes.values()]


def with_quotes(
    scenes: Sequence[ScoredScene], wanted: Set[int], viewpoint: Viewpoint, directory: Directory
) -> list[ScoredScene]:
    """Give the wanted scenes the evidence that the character still remembers."""
    heard = _scene_entries(viewpoint, wanted, directory)
    held = set(known(viewpoint).filter(turn__scene__in=wanted).values_list("atom", flat=True))
    return [
        ScoredScene(*scene[:3], *_score(heard[scene.pk], viewpoint, directory, held))
        if scene.pk in heard
        else scene
        for scene in scenes
    ]


def _score(
    heard: Sequence[SceneEntry], viewpoint: Viewpoint, directory: Directory, quoted: Set[UUID]
) -> tuple[dict[UUID, Scoring], list[KnownDeed]]:
    talk = {}
    for other, exchange in exchanges(heard, viewpoint.character.pk, directory).items():
        scoring = estimate(exchange.lines, mutual=True)
        evidence = [each for each in scoring.evidence if exchange.memory_ids[each.line] in quoted]
        talk[other] = replace(scoring, evidence=evidence)
    deeds = deeds_in(heard, directory, viewpoint.names)
    return talk, [each if each.memory_id in quoted else each._replace(quote="") for each in deeds]


def _scene_entries(
    viewpoint: Viewpoint, scene_ids: Collection[int], directory: Directory
) -> dict[int, list[SceneEntry]]:
    rows = witnessed(viewpoint).filter(turn__scene__in=scene_ids).order_by("sequence")
    own_fields = ("pk", "wording", "stance", "turn", "turn__scene", "turn__type")
    atom_fields = ("atom", "atom__speaker", "atom__conduct")
    text_fields = ("atom__summary", "atom__is_edited", "atom__event__text")
    found = list(rows.values_list(*own_fields, *atom_fields, *text_fields, named=True))
    witnesses = _witnesses([row.turn for row in found])
    earlier = earlier_values(viewpoint.moment, [row.pk for row in found])
    scenes = defaultdict(list)
    for row in found:
        speaker, then = directory.nodes.get(row.atom__speaker), earlier[row.pk]
        if row.turn__type == Turn.Type.NARRATION or speaker:
            title = speaker.title if speaker else None
            edited = row.atom__is_edited and split_speech(row.atom__summary, title)[1]
            entry = SceneEntry(
                memory_id=row.atom,
                text=ratings.normal(edited or row.atom__event__text),
                wording=ratings.normal(then.get("wording", row.wording)),
                voice=row.atom__speaker,
                is_speech=row.turn__type == Turn.Type.DIALOG,
                witnesses=frozenset(witnesses[row.turn]),
                conduct=Conduct.from_json(row.atom__conduct),
                is_believed=then.get("stance", row.stance) not in DISBELIEF,
            )
            scenes[row.turn__scene].append(entry)
    return scenes


def _witnesses(turn_ids: Sequence[UUID]) -> dict[UUID, list[UUID]]:
    by_turn = defaultdict(list)
    links = Turn.witnesses.through.objects.filter(turn__in=turn_ids)
    for turn, witness in links.values_list("turn", "node"):
        by_turn[turn].append(witness)
    return by_turn
