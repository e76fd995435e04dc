from memories.models.atoms import Event, MemoryAtom
from memories.models.minds import Mind
from memories.models.remembrances import Remembrance
from memories.models.transitions import Transition

__all__ = ["Event", "MemoryAtom", "Mind", "Remembrance", "Transition"]
