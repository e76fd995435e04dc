"""The one way from a user to a world and what is in it. A stranger's things do not exist."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast
from uuid import UUID

from django.db.models import BigIntegerField, Model, Q, QuerySet, TextField
from django.utils.translation import gettext as _

from core.errors import Conflict, Forbidden, NotFound
from core.models import User
from core.prepared import Prepared, Slot
from worlds.directory import Directory, visible_nodes
from worlds.models import Membership, Node, Role, Simulation, World
from worlds.slugs import normal_slug

Row = TypeVar("Row", bound=Model)

RANKS = [Role.VIEWER, Role.EDITOR, Role.OWNER]
SLUG = Slot("slug", TextField)


@dataclass(frozen=True)
class Visit:
    """A user in one simulation of a world."""

    user: User
    simulation: Simulation
    role: Role

    @property
    def world(self) -> World:
        return self.simulation.world

    @property
    def can_edit(self) -> bool:
        return self.role != Role.VIEWER

    @property
    def is_owner(self) -> bool:
        return self.role == Role.OWNER

    @cached_property
    def directory(self) -> Directory:
        return Directory.for_reading(self.simulation)

    def url(self, name: str, *args: object) -> str:
        return self.simulation.url(name, *args)

    def url_of(self, node: Node) -> str:
        return node.url_in(self.simulation)

    def require(self, role: Role) -> None:
        if RANKS.index(self.role) < RANKS.index(role):
            only_owner = _("Only the world's owner can do this.")
            raise Forbidden(only_owner if self.can_edit else _("You can view this world only."))

    def node(self, slug: str, kind: str | None = None) -> Node:
        node = visible_nodes(self.simulation).filter(slug=slug).first()
        if node is None:
            raise NotFound
        node.world = self.world
        return of_kind(node, kind)


def worlds_of(user: User) -> QuerySet[World]:
    joined = Membership.objects.filter(user=user).values("world")
    return World.objects.filter(Q(owner=user) | Q(pk__in=joined)).select_related("owner")


def editors_of(world: World) -> QuerySet[User]:
    editing = world.memberships.filter(role=Role.EDITOR).values("user")
    return User.objects.filter(Q(pk=world.owner_id) | Q(pk__in=editing))


def visit(user: User, world: World, simulation: str = Simulation.MAIN) -> Visit:
    if world.owner_id == user.pk:
        role = Role.OWNER
    elif membership := world.memberships.filter(user=user).first():
        role = Role(membership.role)
    else:
        raise NotFound
    if not (runs := _simulation(world=world.pk, slug=normal_slug(simulation))):
        raise NotFound(_("This world has no such simulation."))
    runs[0].world = world
    return Visit(user, runs[0], role)


def find_world(user: User, reference: str) -> World:
    """By slug or id. Slugs are unique per owner, and the user's own world comes first."""
    world_id = None
    with suppress(ValueError):
        world_id = UUID(reference)
    found = _worlds_called(user=user.pk, slug=normal_slug(reference), id=world_id)
    return _only([world for world in found if world.owner_id == user.pk] or found)


def only_world(user: User) -> World:
    return _only(list(worlds_of(user)))


def find_node(user: User, slug: str, *, world: str | None, simulation: str) -> tuple[Visit, Node]:
    wanted = {"slug": slug, "simulation": normal_slug(simulation)}
    if world:
        home = find_world(user, world)
        found = dict(zip([home], _node_in(world=home.pk, **wanted), strict=False))
    else:
        found = {node.world: node for node in _nodes_of(user=user.pk, **wanted)}
    node = found[home := _only(list(found))]
    node.world = home
    return visit(user, home, simulation), node


def find_row(model: type[Row], user: User, row_id: UUID) -> tuple[Visit, Row]:
    """Anything that belongs to a simulation, by its id."""
    rows = model._default_manager.filter(simulation__world__in=worlds_of(user), pk=row_id)
    row: Any = rows.select_related("simulation__world__owner").first()
    if row is None:
        raise NotFound
    found = visit(user, row.simulation.world, row.simulation.slug)
    row.simulation = found.simulation
    return found, row


def of_kind(node: Node, kind: str | None) -> Node:
    if kind and node.kind != kind:
        names = {"handle": node.handle, "kind": Node.Kind(kind).label.lower()}
        raise NotFound(_("%(handle)s is not a %(kind)s.") % names)
    return node


def _only(worlds: list[World]) -> World:
    if not worlds:
        raise NotFound
    if len(worlds) > 1:
        names = ", ".join(sorted(f"{world.slug} ({world.pk})" for world in worlds))
        detail = _("Several of your worlds match: %s. Pick one with ?world=, by slug or id.")
        raise Conflict(detail % names, code="ambiguous_world")
    return worlds[0]


def _their_worlds() -> QuerySet[World]:
    return worlds_of(cast(User, Slot("user", BigIntegerField)))


def _nodes_called() -> QuerySet[Node]:
    here = Q(simulation=None) | Q(simulation__slug=Slot("simulation", TextField))
    return Node.objects.filter(here, slug=SLUG)


@Prepared
def _node_in() -> QuerySet[Node]:
    return _nodes_called().filter(world=Slot("world"))


@Prepared
def _nodes_of() -> QuerySet[Node]:
    return _nodes_called().filter(world__in=_their_worlds()).select_related("world__owner")


@Prepared
def _worlds_called() -> QuerySet[World]:
    return _their_worlds().filter(Q(slug=SLUG) | Q(pk=Slot("id")))


@Prepared
def _simulation() -> QuerySet[Simulation]:
    return Simulation.objects.filter(world=Slot("world"), slug=SLUG)
