from collections.abc import Sequence

from django.db import transaction

from memories.models import Mind
from worlds.directory import require_visible
from worlds.models import Node, Simulation


def mind_of(character: Node, simulation: Simulation) -> Mind | None:
    return Mind.objects.filter(character=character, simulation=simulation).first()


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
        defaults={"situation": situation, "place": place},
    )
    mind.company.set(company)
    return mind
