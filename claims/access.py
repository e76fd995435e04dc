from typing import TypeVar
from uuid import UUID

from claims.models import Claim, Conflict, Proposal
from core.errors import NotFound
from core.models import User
from worlds import access
from worlds.access import Visit

Row = TypeVar("Row", Claim, Conflict, Proposal)


def find(model: type[Row], user: User, row_id: UUID) -> tuple[Visit, Row]:
    rows = model.objects.filter(simulation__world__in=access.worlds_of(user), pk=row_id)
    if (row := rows.select_related("simulation__world__owner").first()) is None:
        raise NotFound
    return access.visit(user, row.simulation.world, row.simulation.slug), row
