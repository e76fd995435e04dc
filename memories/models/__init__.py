from memories.models.atoms import Event, MemoryAtom
from memories.models.dispositions import Disposition
from memories.models.minds import Mind
from memories.models.remembrances import Remembrance
from memories.models.transitions import Transition

__all__ = ["Disposition", "Event", "MemoryAtom", "Mind", "Remembrance", "Transition"]
