"""An entry as the story page shows it: with who was there, and what each of them kept."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from memories.models import Remembrance
from stories.secrets.continuity import Slip, slips_in
from worlds.access import Visit
from worlds.initials import distinct_initials
from worlds.models import Node, Scene, Turn

SMALL_CAST = 10  # up to here, every character of the world gets an avatar on every entry


class Row(NamedTuple):
    turn: Turn
    people: list[tuple[Node, str, bool]]  # each with their initials, and whether they witnessed it
    memories: list[Remembrance]
    slip: Slip | None


def rows_of(visit: Visit, turns: Iterable[Turn]) -> list[Row]:
    shown = list(turns)
    everyone = visit.directory.of_kind(Node.Kind.CHARACTER)
    around = (
        _people_by_scene({turn.scene_id for turn in shown}) if len(everyone) > SMALL_CAST else None
    )
    lettered = list(zip(everyone, distinct_initials([n.title for n in everyone]), strict=True))
    rows, slips = [], {slip.turn: slip for slip in slips_in(shown, visit.directory)}
    for turn in shown:
        witnesses = set(turn.witnesses.all())
        offered = [
            (person, letters, person in witnesses)
            for person, letters in lettered
            if person in witnesses
            or (visit.can_edit and (around is None or person.pk in around[turn.scene_id]))
        ]
        kept = [memory for memory in turn.remembrances.all() if not memory.via_narrator]
        rows.append(Row(turn, offered, kept, slips.get(turn)))
    return rows


def _people_by_scene(scene_ids: set[int]) -> dict[int, set[object]]:
    scenes = Scene.objects.filter(pk__in=scene_ids).order_by()
    people: dict[int, set[object]] = defaultdict(set)
    for relation in ("cast", "turns__witnesses"):
        for scene_id, person in scenes.values_list("pk", relation).distinct():
            people[scene_id].add(person)
    return people
