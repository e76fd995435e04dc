"""Works out which nodes and names a player's character knows, from memories, beliefs and skills."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from claims.beliefs import claims_of
from claims.stances import Stance
from memories.knowledge import Viewpoint, known_node_ids
from skills.abilities import NODE_FIELDS
from worlds.models import Node, Simulation
from worlds.services.factions import factions_of


def acquaintances(simulation: Simulation, character: Node) -> set[UUID]:
    """Return the ids of the nodes that the character knows of."""
    viewpoint = Viewpoint(character, simulation, for_player=True)
    ids = {character.pk, *known_node_ids(viewpoint)}
    ids.update(faction.pk for faction in factions_of(simulation, character))
    for subject, statement in claims_of(viewpoint).values_list("subject", "statement"):
        ids.update({subject}, viewpoint.names.handles_in(statement))
    skills = simulation.skills.filter(character=character, is_removed=False)
    ids.update(pk for row in skills.values_list(*NODE_FIELDS) for pk in row if pk)
    return ids


def believed_statements(
    simulation: Simulation, character: Node, subjects: Collection[UUID]
) -> defaultdict[UUID, list[str]]:
    """Return what the character believes about each of these nodes.

    A language model's statements are left out, since it may know more than the character does.
    """
    believed = simulation.claims.filter(
        observer=character, subject__in=subjects, active=True, stance=Stance.BELIEVES, model=""
    )
    statements = defaultdict(list)
    for subject, statement in believed.values_list("subject", "statement"):
        statements[subject].append(statement)
    return statements
