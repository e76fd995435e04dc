"""Finds the chapters that stand for time in stories whose entries were given no date."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple
from uuid import UUID

from analysis.headings import Numbers, numbers_in, without_continuation
from core.plain_sql import select
from worlds.chapter_names import Chapter
from worlds.models import Scene, Simulation

ENTRIES_PER_QUERY = 2000
RECENT_CHAPTERS = 2
_CHAT = re.compile(r"(?:Chat|聊天) \d+")
_UNDATED_SCENES = """
    SELECT scene.id, scene.story_id, story.title AS story_title, scene.name,
        (SELECT MIN(sequence) FROM worlds_turn WHERE scene_id = scene.id) AS first,
        (SELECT MAX(sequence) FROM worlds_turn WHERE scene_id = scene.id) AS last
    FROM worlds_scene scene JOIN worlds_node story ON story.id = scene.story_id
    WHERE scene.simulation_id = %s AND scene.story_id IN (
        SELECT id FROM worlds_node node WHERE world_id = %s AND kind = 'story' AND NOT EXISTS (
            SELECT 1 FROM worlds_turn
            WHERE simulation_id = %s AND story_id = node.id AND is_timed AND NOT is_relative
        )
    )
"""


class SceneSpan(NamedTuple):
    pk: int
    story_id: UUID
    story_title: str
    name: str
    first: int
    last: int


class Chapters:
    """A simulation's chapters. Scene names may give things away, so a player gets only numbers."""

    def __init__(self, simulation: Simulation, *, for_player: bool = False) -> None:
        self.simulation, self.for_player = simulation, for_player
        self._blocks: dict[int, dict[int, tuple[int, int]]] = {}

    @cached_property
    def in_order(self) -> list[Chapter]:
        return list(dict.fromkeys(self._by_scene.values()))

    def at(self, sequence: int | None, time: int | None = None) -> Chapter | None:
        """Return the chapter of an entry, or of something that was done right after it.

        What has another `time` than the entry was dated by the author, and has no chapter.
        """
        if not sequence or not self._by_scene:
            return None
        scene, entry_time = self._entries_around(sequence).get(sequence, (0, 0))
        return self._by_scene.get(scene) if time in (None, entry_time) else None

    def of_scene(self, scene_id: int) -> Chapter | None:
        return self._by_scene.get(scene_id)

    def is_recent(self, chapter: Chapter, turn: int | None) -> bool:
        """Say whether it is among the last chapters that were written in by this turn."""
        turn = self.simulation.last_sequence if turn is None else turn
        later = (other for other in self.in_order if chapter.last < other.first <= turn)
        return sum(1 for _other in later) < RECENT_CHAPTERS

    def _entries_around(self, sequence: int) -> dict[int, tuple[int, int]]:
        start = sequence - sequence % ENTRIES_PER_QUERY
        if start not in self._blocks:
            rows = self.simulation.turns.filter(sequence__range=(start, start + ENTRIES_PER_QUERY))
            found = rows.values_list("sequence", "scene", "story_time")
            self._blocks[start] = {number: (scene, time) for number, scene, time in found}
        return self._blocks[start]

    @cached_property
    def _by_scene(self) -> dict[int, Chapter]:
        stories = defaultdict(list)
        for scene in _undated_scenes(self.simulation):
            stories[scene.story_id].append(scene)
        named = [own for own in stories.values() if any(_heading(scene) for scene in own)]
        found = sorted((pair for own in named for pair in self._chapters(own)), key=_beginning)
        by_scene: dict[int, Any] = {}
        for position, (chapter, scenes) in enumerate(found):
            story = chapter.story if len(named) > 1 and not self.for_player else ""
            placed = replace(chapter, position=position, story=story)
            by_scene |= {scene.pk: placed for scene in scenes}
        return by_scene

    def _chapters(self, scenes: Sequence[SceneSpan]) -> Iterator[tuple[Chapter, list[SceneSpan]]]:
        groups = [list(own) for _key, own in groupby(scenes, _numbers_or_heading)]
        numbered = _with_parts([numbers_in(_heading(own[0])) for own in groups])
        for count, (own, numbers) in enumerate(zip(groups, numbered, strict=True), 1):
            first, last, title = own[0], max(scene.last for scene in own), _heading(own[0])
            if self.for_player:
                numbers, title = numbers or ((("scene", count),) if title else ()), ""
            yield Chapter(0, first.first, last, numbers, title, first.story_title), own


def _undated_scenes(simulation: Simulation) -> list[SceneSpan]:
    """Return the scenes with entries of the stories without dates, in order. Chats are left out."""
    if simulation.is_real:
        return []
    scenes = select(Scene, _UNDATED_SCENES, simulation.pk, simulation.world_id, simulation.pk)
    spans = (SceneSpan(*(getattr(scene, name) for name in SceneSpan._fields)) for scene in scenes)
    return sorted(
        (s for s in spans if s.first and not _CHAT.fullmatch(s.name)), key=lambda s: s.first
    )


def _heading(scene: SceneSpan) -> str:
    return without_continuation(scene.name)


def _numbers_or_heading(scene: SceneSpan) -> Numbers | str:
    return numbers_in(_heading(scene)) or _heading(scene)


def _beginning(pair: tuple[Chapter, list[SceneSpan]]) -> int:
    return pair[0].first


def _with_parts(headings: list[Numbers]) -> list[Numbers]:
    """Add the part to each chapter's number, in a book whose chapters start again at 1."""
    part, previous, result = 1, 0, list[Numbers]()
    for numbers in headings:
        if len(numbers) == 1 and numbers[0][0] == "chapter":
            part += numbers[0][1] == 1 < previous
            previous = numbers[0][1]
            result.append((("part", part), *numbers))
        else:
            result.append(numbers)
    return result if part > 1 else headings
