"""Joins the situations, traits and factions of two characters, at each moment of their history."""

from collections import defaultdict
from uuid import UUID

from memories.dispositions import DEFAULT_DISPOSITION
from memories.models import Disposition
from worlds.models import Node, Simulation


def fold_minds(simulation: Simulation, keep: Node, drop: Node) -> None:
    """Keep one mind, with both situations and the company of both, except each other."""
    minds = simulation.minds.filter(character__in=[keep, drop])
    if not (found := sorted(minds, key=lambda mind: mind.character_id != keep.pk)):
        return
    mind, company = found[0], {node for each in found for node in each.company.all()}
    for other in found[1:]:
        if other.situation or other.place_id:
            texts = dict.fromkeys(filter(None, [mind.situation, other.situation]))
            mind.situation, mind.place_id = "\n\n".join(texts), mind.place_id or other.place_id
            if other.sequence >= mind.sequence:
                mind.sequence, mind.story_time = other.sequence, other.story_time
        other.delete()
    mind.save()
    mind.company.set(company - {keep, drop})


def fold_dispositions(simulation: Simulation, keep: Node, drop: Node) -> None:
    """Give each row the traits that either had at its moment, since only the latest row applies."""
    latest = {keep.pk: DEFAULT_DISPOSITION, drop.pk: DEFAULT_DISPOSITION}
    rows = simulation.dispositions.filter(character__in=[keep, drop])
    for row in list(rows):
        latest[row.character_id] = row
        rows.filter(pk=row.pk).update(**_joined_traits(latest[keep.pk], latest[drop.pk]))


def fold_allegiances(simulation: Simulation, keep: Node, drop: Node) -> None:
    """Make them a member of each faction for as long as either of the two was."""
    members: dict[UUID, set[UUID]] = defaultdict(set)
    for row in simulation.allegiances.filter(character__in=[keep, drop]):
        within = members[row.faction_id]
        was_member = bool(within)
        (within.add if row.is_member else within.discard)(row.character_id)
        if bool(within) == was_member:
            row.delete()


def _joined_traits(own: Disposition, other: Disposition) -> dict[str, object]:
    is_default = own.memory_quality == DEFAULT_DISPOSITION.memory_quality
    return {
        "memory_quality": other.memory_quality if is_default else own.memory_quality,
        "trauma_filter": own.trauma_filter or other.trauma_filter,
        "selective_memory": list(dict.fromkeys([*own.selective_memory, *other.selective_memory])),
        "memory_conditions": other.memory_conditions | own.memory_conditions,
        "states": list(dict.fromkeys([*own.states, *other.states])),
    }
