"""Prepares entries for the story page, with their witnesses, memories and warnings."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from memories.models import Remembrance
from stories.continuity.warnings import ContinuityWarning, described, open_warnings
from worlds.access import Visit
from worlds.initials import distinct_initials
from worlds.models import Node, Scene, Turn

SMALL_CAST = 10  # In a cast up to this size, every entry shows every character's avatar.


class EntryRow(NamedTuple):
    turn: Turn
    people: list[tuple[Node, str, bool]]  # Each is (character, initials, is a witness).
    memories: list[Remembrance]
    slip: ContinuityWarning | None


def rows_of(visit: Visit, turns: Iterable[Turn]) -> list[EntryRow]:
    shown = list(turns)
    everyone = visit.directory.of_kind(Node.Kind.CHARACTER)
    scene_ids = {turn.scene_id for turn in shown}
    by_scene = _people_by_scene(scene_ids) if len(everyone) > SMALL_CAST else None
    lettered = list(zip(everyone, distinct_initials([n.title for n in everyone]), strict=True))
    checks = list(open_warnings(visit.simulation).filter(turn__in=shown))
    warnings = {warning.turn: warning for warning in described(checks, visit.directory)}
    rows = []
    for turn in shown:
        witnesses = set(turn.witnesses.all())
        offered = [
            (person, letters, person in witnesses)
            for person, letters in lettered
            if person in witnesses
            or (visit.can_edit and (by_scene is None or person.pk in by_scene[turn.scene_id]))
        ]
        kept = [memory for memory in turn.remembrances.all() if not memory.via_narrator]
        rows.append(EntryRow(turn, offered, kept, warnings.get(turn)))
    return rows


def _people_by_scene(scene_ids: set[int]) -> dict[int, set[object]]:
    scenes = Scene.objects.filter(pk__in=scene_ids).order_by()
    people: dict[int, set[object]] = defaultdict(set)
    for relation in ("cast", "turns__witnesses"):
        for scene_id, person in scenes.values_list("pk", relation).distinct():
            people[scene_id].add(person)
    return people
