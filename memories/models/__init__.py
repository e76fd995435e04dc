from memories.models.atoms import Event, MemoryAtom
from memories.models.dispositions import Disposition
from memories.models.minds import Mind
from memories.models.remembrances import Remembrance
from memories.models.shared_knowledge import Lore, Telling
from memories.models.statements import PairVerdict, Statement
from memories.models.transitions import Transition

__all__ = [
    "Disposition",
    "Event",
    "Lore",
    "MemoryAtom",
    "Mind",
    "PairVerdict",
    "Remembrance",
    "Statement",
    "Telling",
    "Transition",
]
