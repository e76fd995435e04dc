from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core.errors import Conflict, validate
from worlds.directory import require_visible
from worlds.models import Node, Scene, Simulation
from worlds.services.factions import expand_factions


def scenes_of(simulation: Simulation, story: Node) -> QuerySet[Scene]:
    return Scene.objects.filter(simulation=simulation, story=story)


def current_scene(simulation: Simulation, story: Node) -> Scene | None:
    return scenes_of(simulation, story).filter(is_current=True).first()


def scene_named(simulation: Simulation, story: Node, name: str) -> Scene:
    """Get or create a scene. A new one has no cast, so nobody overhears it by accident."""
    validate(Scene(name=name))
    return Scene.objects.get_or_create(simulation=simulation, story=story, name=name)[0]


def make_current(scene: Scene) -> None:
    siblings = Scene.objects.filter(simulation_id=scene.simulation_id, story_id=scene.story_id)
    siblings.filter(is_current=True).exclude(pk=scene.pk).update(is_current=False)
    siblings.filter(pk=scene.pk).update(is_current=True)
    scene.is_current = True


@transaction.atomic
def set_scene(
    *,
    simulation: Simulation,
    story: Node,
    name: str | None = None,
    must_be_new: bool = False,
    **changes: Any,
) -> Scene:
    """Go to a scene, or stay in the current one, and set its `place` or `cast` from now on."""
    simulation.lock()
    require_visible(simulation, [story], field="story", kind=Node.Kind.STORY)
    if must_be_new and scenes_of(simulation, story).filter(name=name).exists():
        raise Conflict(_("This story already has a scene of this name."), field="name")
    scene = current_scene(simulation, story) if name is None else None
    scene = scene or scene_named(simulation, story, name or "")
    make_current(scene)
    if "place" in changes:
        require_visible(simulation, [changes["place"]], field="place", kind=Node.Kind.PLACE)
        scene.place = changes["place"]
        scene.save(update_fields=["place"])
    if "cast" in changes:
        cast = expand_factions(simulation, changes["cast"])
        require_visible(simulation, cast, field="cast", kind=Node.Kind.CHARACTER)
        scene.cast.set(cast)
    scene.stagings.create(place=scene.place, **simulation.stamp).cast.set(scene.cast.all())
    return scene
