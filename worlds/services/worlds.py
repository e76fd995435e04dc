from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from core import notifications
from core.errors import Conflict, NotFound, require_editable, validate
from core.models import ApiToken, User
from core.transactions import reload
from worlds import signals
from worlds.models import Simulation, World
from worlds.slugs import free_slug, normal_slug

EDITABLE = {
    "title",
    "description",
    "language",
    "forgetting",
    *("forms_beliefs", "review_proposals", "model_reads"),
}


@transaction.atomic
def create_world(
    *, owner: User, title: str, slug: str = "", clock: str = Simulation.Clock.STORY, **details: Any
) -> World:
    owner.lock()  # This keeps two requests from choosing the same slug.
    taken = set(owner.worlds.values_list("slug", flat=True))
    slug = normal_slug(slug) or free_slug(title, taken, fallback="world")
    world = World(owner=owner, slug=slug, title=title, **details)
    main = Simulation(world=world, slug=Simulation.MAIN, clock=clock)
    validate(world)
    validate(main)
    if slug in taken:
        detail = _("You already have a world with this slug.")
        raise Conflict(detail, code="slug_taken", field="slug")
    world.save()
    main.save()
    return world


@transaction.atomic
def update_world(*, world: World, **changes: Any) -> World:
    require_editable(changes, EDITABLE)
    lock_world(world)
    reload(world, *EDITABLE)
    for name, value in changes.items():
        setattr(world, name, value)
    validate(world)
    world.save(update_fields=list(changes))
    return world


@transaction.atomic
def delete_world(*, world: World) -> None:
    lock_world(world)
    signals.simulations_deleting.send(Simulation, simulations=list(world.simulations.all()))
    notifications.withdraw(subjects=world.nodes.values_list("pk", flat=True))
    ApiToken.objects.filter(world_id=world.pk).delete()
    world.delete()


def lock_world(world: World) -> None:
    """Lock every simulation of the world, before changing something that they all share."""
    runs = world.simulations.values_list("pk")
    while (locked := set(runs.select_for_update(no_key=True))) != set(runs.all()):
        continue  # Another writer added a fork meanwhile, so lock that too.
    if not locked:
        raise NotFound
