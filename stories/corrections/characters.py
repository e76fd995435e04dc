"""Locks and checks a character for a correction, which reaches every simulation that has them."""

from django.utils.translation import gettext as _

from core.errors import Conflict, Invalid, NotFound
from worlds.directory import not_of_kind
from worlds.models import Node, Simulation
from worlds.services.worlds import lock_world


def locked_character(stale: Node, *, within: Simulation | None = None) -> Node:
    """Return a fresh copy under the world's lock. A fork may not correct its parent's character."""
    lock_world(stale.world)
    if (node := Node.objects.select_related("world").filter(pk=stale.pk).first()) is None:
        raise NotFound
    if not node.is_character:
        raise Invalid(not_of_kind(node, Node.Kind.CHARACTER))
    if within and within.parent and within.parent.has_node(node.pk):
        detail = _("%(node)s is part of %(source)s too. Correct it from there, for all its forks.")
        raise Conflict(detail % {"node": node, "source": within.parent.slug}, code="shared_node")
    return node


def simulations_with(node: Node) -> list[Simulation]:
    return [run for run in node.world.simulations.all() if run.has_node(node.pk)]
