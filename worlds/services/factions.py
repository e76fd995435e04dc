"""Who belongs to a faction, and since when."""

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


def everyone_in(
    simulation: Simulation, nodes: Iterable[Node], moment: Moment = LATEST
) -> list[Node]:
    """A faction stands for those who were its members at the time, and for no later ones."""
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
    """Whoever leaves keeps what they know. With `leaving` None, all leave who are not `joining`."""
    simulation.lock()
    require_visible(simulation, [faction], field="faction", kind=Node.Kind.FACTION)
    require_visible(simulation, joining, field="members", kind=Node.Kind.CHARACTER)
    members = members_of(simulation, faction)
    new = [node for node in dict.fromkeys(joining) if node not in members]
    gone = [m for m in members if (m not in joining if leaving is None else m in leaving)]
    Allegiance.objects.bulk_create(
        Allegiance(
            simulation=simulation,
            faction=faction,
            character=character,
            is_member=character in new,
            **simulation.stamp,
        )
        for character in [*new, *gone]
    )
    if new:
        signals.faction_joined.send(Node, simulation=simulation, faction=faction, characters=new)
