from collections.abc import Sequence
from typing import Any

from django.db import transaction

from memories.models import Mind
from worlds.directory import require_visible
from worlds.models import Node, Simulation
from worlds.moments import LATEST, Moment


def mind_of(character: Node, simulation: Simulation, moment: Moment = LATEST) -> Mind | None:
    """Return the character's mind, or None at a moment before its latest situation was saved."""
    return Mind.objects.filter(moment.passed, character=character, simulation=simulation).first()


@transaction.atomic
def set_situation(
    *,
    character: Node,
    simulation: Simulation,
    situation: str,
    place: Node | None = None,
    company: Sequence[Node] = (),
) -> Mind:
    simulation.lock()
    require_visible(simulation, [character], field="character", kind=Node.Kind.CHARACTER)
    require_visible(simulation, [place], field="place", kind=Node.Kind.PLACE)
    require_visible(simulation, company, field="company", kind=Node.Kind.CHARACTER)
    whose: dict[str, Any] = {"character": character, "simulation": simulation}
    values = {"situation": situation, "place": place, **simulation.stamp}
    mind, _created = Mind.objects.update_or_create(defaults=values, **whose)
    mind.company.set(company)
    return mind
