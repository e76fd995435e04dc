from worlds.models.nodes import Node
from worlds.models.simulations import ClockMove, Dated, Simulation
from worlds.models.stories import EventType, Scene, Turn
from worlds.models.worlds import Membership, Role, World

__all__ = [
    "ClockMove",
    "Dated",
    "EventType",
    "Membership",
    "Node",
    "Role",
    "Scene",
    "Simulation",
    "Turn",
    "World",
]
