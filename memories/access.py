from uuid import UUID

from core.errors import NotFound
from core.models import User
from memories.models import MemoryAtom
from worlds import access
from worlds.access import Visit


def find_atom(user: User, atom_id: UUID) -> tuple[Visit, MemoryAtom]:
    atoms = MemoryAtom.objects.filter(simulation__world__in=access.worlds_of(user), pk=atom_id)
    if (atom := atoms.select_related("simulation__world__owner", "event").first()) is None:
        raise NotFound
    return access.visit(user, atom.simulation.world, atom.simulation.slug), atom
