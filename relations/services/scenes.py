from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import NotFound
from memories.knowledge import Viewpoint
from relations.between_characters import bonds_of
from relations.services.scores import checked_scoring
from worlds.models import Node, Simulation


@transaction.atomic
def rescore_scene(
    *, character: Node, other: Node, simulation: Simulation, scene_id: int, **scoring: Any
) -> None:
    """Score a scene by hand or, with no `signals`, go back to its estimate."""
    simulation.lock()
    bonds = bonds_of(Viewpoint(character, simulation))
    meetings = (meeting for bond in bonds if bond.other == other for meeting in bond.meetings)
    if not any(meeting.scene_id == scene_id for meeting in meetings):
        raise NotFound(_("These two have not met in such a scene."))
    fields = checked_scoring(**scoring) if "signals" in scoring else {"is_withdrawn": True}
    fields |= simulation.stamp
    simulation.scene_scores.create(character=character, other=other, scene_id=scene_id, **fields)
