from collections.abc import Sequence

from django.db import transaction

from memories.models import Mind
from worlds.directory import require_visible
from worlds.models import Node, Simulation
from worlds.moments import LATEST, Moment


def mind_of(character: Node, simulation: Simulation, moment: Moment = LATEST) -> Mind | None:
    """Only the latest situation is kept, so there is none from before it was saved."""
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
    mind, _created = Mind.objects.update_or_create(
        character=character,
        simulation=simulation,
        defaults={"situation": situation, "place": place, **simulation.stamp},
    )
    mind.company.set(company)
    return mind
