"""Reads and changes who belongs to a faction."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from worlds import signals
from worlds.directory import require_visible
from worlds.models import Allegiance, Node, Simulation
from worlds.moments import LATEST, Moment


def members_of(simulation: Simulation, faction: Node, moment: Moment = LATEST) -> list[Node]:
    rows = simulation.allegiances.filter(moment.passed, faction=faction)
    standing = {row.character: row.is_member for row in rows.select_related("character")}
    return sorted(filter(standing.get, standing), key=lambda node: (node.title, node.slug))


def factions_of(simulation: Simulation, character: Node, moment: Moment = LATEST) -> list[Node]:
    rows = simulation.allegiances.filter(moment.passed, character=character)
    standing = {row.faction: row.is_member for row in rows.select_related("faction")}
    return list(filter(standing.get, standing))


def expand_factions(
    simulation: Simulation, nodes: Iterable[Node], moment: Moment = LATEST
) -> list[Node]:
    """Return the nodes, with each faction replaced by its members at that moment."""
    people: list[Node] = []
    for node in nodes:
        is_ours = node.kind == Node.Kind.FACTION and simulation.has_node(node.pk)
        people += members_of(simulation, node, moment) if is_ours else [node]
    return list(dict.fromkeys(people))


@transaction.atomic
def change_members(
    *,
    simulation: Simulation,
    faction: Node,
    joining: Sequence[Node] = (),
    leaving: Sequence[Node] | None = (),
) -> None:
    """Add and remove members, who keep what they know. `leaving=None` removes all not `joining`."""
    simulation.lock()
    require_visible(simulation, [faction], field="faction", kind=Node.Kind.FACTION)
    require_visible(simulation, joining, field="members", kind=Node.Kind.CHARACTER)
    members = members_of(simulation, faction)
    new = [node for node in dict.fromkeys(joining) if node not in members]
    gone = [m for m in members if (m not in joining if leaving is None else m in leaving)]
    common = {"simulation": simulation, "faction": faction, **simulation.stamp}
    Allegiance.objects.bulk_create(
        Allegiance(character=node, is_member=node in new, **common) for node in [*new, *gone]
    )
    if new:
        signals.faction_joined.send(Node, simulation=simulation, faction=faction, characters=new)
