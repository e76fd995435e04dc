import uuid
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from core import limits, notifications
from core.errors import Conflict, Invalid, require_editable, require_words, validate
from core.models import User
from core.transactions import reload
from worlds import signals
from worlds.models import Node, Simulation, Turn, World
from worlds.services.worlds import lock_world
from worlds.slugs import free_slug, normal_slug

# The slug cannot be changed, because entries refer to the node as `@slug`.
EDITABLE = {"title", "aliases", "subtype", "description", "is_narrator", "has_portrait"}


@transaction.atomic
def create_node(
    *,
    world: World,
    kind: str,
    title: str,
    slug: str = "",
    simulation: Simulation | None = None,
    **details: Any,
) -> Node:
    if simulation and simulation.world_id != world.pk:
        raise Invalid(_("This world has no such simulation."), field="simulation")
    _lock_nodes(world)
    if simulation:
        simulation.lock()
    if not (slug := normal_slug(slug)):
        slug = free_slug(title, set(world.nodes.values_list("slug", flat=True)), fallback=kind)
    node = Node(world=world, simulation=simulation, kind=kind, slug=slug, title=title, **details)
    _tidy_and_check(node)
    if world.nodes.filter(slug=slug).exists():
        detail = _("%s is already taken in this world.") % node.handle
        raise Conflict(detail, code="slug_taken", field="slug")
    node.save()
    signals.node_created.send(Node, node=node)
    return node


@transaction.atomic
def update_node(*, node: Node, **changes: Any) -> Node:
    require_editable(changes, EDITABLE)
    _lock_nodes(node.world)
    reload(node, *EDITABLE)
    old_title, was_narrator = node.title, node.is_narrator
    for name, value in changes.items():
        setattr(node, name, value)
    _tidy_and_check(node)
    node.save(update_fields=list(changes))
    if node.title != old_title:
        signals.node_renamed.send(Node, node=node, old_title=old_title)
    if node.is_narrator != was_narrator:
        signals.narrator_changed.send(Node, node=node)
    return node


@transaction.atomic
def delete_node(
    *, node: Node, author: User | None = None, within: Simulation | None = None
) -> None:
    """Delete a node from every simulation. A fork may not delete one that its parent has too."""
    _lock_nodes(node.world)
    reload(node, *EDITABLE)
    if within and within.parent and within.parent.has_node(node.pk):
        detail = _("%(node)s is part of %(source)s too. Delete it from there, for all its forks.")
        raise Conflict(detail % {"node": node, "source": within.parent.slug}, code="shared_node")
    signals.turns_deleting.send(Turn, turns=Turn.objects.filter(story=node))
    signals.node_deleting.send(Node, node=node, author=author)
    notifications.withdraw(subjects=[node.pk])
    Turn.objects.filter(speaker=node).update(former_speaker=node.title)
    node.delete()


def _lock_nodes(world: World) -> None:
    lock_world(world)
    world.nodes_version = uuid.uuid4()
    World.objects.filter(pk=world.pk).update(nodes_version=world.nodes_version)


def _tidy_and_check(node: Node) -> None:
    node.title = one_line(node.title)
    node.aliases = list(dict.fromkeys(filter(None, map(one_line, node.aliases))))
    validate(node)
    if node.subtype and node.subtype not in Node.SUBTYPES.get(node.kind, []):
        raise Invalid(_("This subtype belongs to another kind."), field="subtype")
    if node.is_narrator and not node.is_character:
        raise Invalid(_("Only a character can be a narrator."), field="is_narrator")
    require_words(node.aliases, "aliases", length=limits.NAME)
