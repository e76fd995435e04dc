"""Who speaks for a user in a world, and where their assistant lives."""

from typing import cast

from django.db import transaction
from django.utils.translation import gettext as _

from chats.models import Persona
from core import limits
from core.models import User
from core.ui_language import written_in
from worlds import access
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node, Simulation
from worlds.services.nodes import create_node
from worlds.services.worlds import create_world, lock_world


def persona_of(visit: Visit) -> tuple[Node, Node]:
    """Return the user's character and the story of their chats, creating either if missing."""
    return _own(visit, "character"), story_of(visit)


def story_of(visit: Visit) -> Node:
    return _own(visit, "story")


def _own(visit: Visit, kind: str) -> Node:
    rows = Persona.objects.filter(user=visit.user, world=visit.world)
    if known := visit.directory.nodes.get(rows.values_list(kind, flat=True).first()):  # type: ignore[arg-type]
        return known
    with transaction.atomic(), written_in(visit.world.language):
        lock_world(visit.world)
        own = rows.first() or Persona(user=visit.user, world=visit.world)
        if (node := getattr(own, kind)) is None:
            node = create_node(world=visit.world, kind=kind, title=_title(visit, kind))
            setattr(own, kind, node)
            own.save()
        return cast(Node, node)


def _title(visit: Visit, kind: str) -> str:
    name = (visit.user.get_full_name() or visit.user.username)[: limits.NAME // 2]
    if kind == Node.Kind.STORY:
        return _("Chats with %s") % name
    # A name that two characters share would match neither.
    return _("%s (user)") % name if Directory(visit.simulation).names.lookup(name) else name


def assistant_of(user: User, slug: str = "") -> tuple[Visit, Node]:
    """Return the user's assistant. If it has no world yet, create one under this `slug`."""
    homes = user.personas.exclude(assistant=None).select_related("world", "assistant")
    if (home := homes.first()) is None:
        with transaction.atomic():
            user.lock()
            home = homes.first() or _create_assistant(user, slug)
    assert home.assistant is not None  # noqa: S101
    return access.visit(user, home.world), home.assistant


def _create_assistant(user: User, slug: str) -> Persona:
    title = _("Assistant")
    world = create_world(
        owner=user, title=title, slug=slug, clock=Simulation.Clock.REAL, forgetting=False
    )
    assistant = create_node(world=world, kind=Node.Kind.CHARACTER, title=title)
    return Persona.objects.create(user=user, world=world, assistant=assistant)
