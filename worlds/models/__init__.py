from worlds.models.members import Invitation, Membership, Role
from worlds.models.nodes import Allegiance, Node
from worlds.models.simulations import ClockMove, Dated, Forkable, Simulation
from worlds.models.stories import Doubt, EventType, Scene, Staging, Turn
from worlds.models.worlds import World

__all__ = [
    "Allegiance",
    "ClockMove",
    "Dated",
    "Doubt",
    "EventType",
    "Forkable",
    "Invitation",
    "Membership",
    "Node",
    "Role",
    "Scene",
    "Simulation",
    "Staging",
    "Turn",
    "World",
]
