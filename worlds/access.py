"""Decides what a user may see and do in a world. What they may not see is not found."""

import copy
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model, Q, QuerySet
from django.utils.translation import gettext as _

from core.errors import Conflict, Forbidden, NotFound
from core.models import User
from core.plain_sql import select
from worlds.chapters import Chapters
from worlds.clock import time_at
from worlds.directory import Directory, not_of_kind, visible_nodes
from worlds.known_names import KnownNames
from worlds.models import Forkable, Membership, Node, Role, Simulation, World
from worlds.moments import LATEST, Moment
from worlds.slugs import normal_slug

Row = TypeVar("Row", bound=Model)

_NODES_IN_REACH = """SELECT * FROM worlds_node WHERE slug = %s AND world_id IN (
    SELECT id FROM worlds_world WHERE owner_id = %s
    UNION SELECT world_id FROM worlds_membership WHERE user_id = %s
)"""
RANKS = [Role.PLAYER, Role.VIEWER, Role.EDITOR, Role.OWNER]


@dataclass(frozen=True)
class Visit:
    """A user in one simulation of a world.

    For a player, `world`, `directory` and `node` give copies without what only the author may know.
    """

    user: User
    simulation: Simulation
    role: Role
    character: Node | None = None  # A player sees only what this character knows.
    moment: Moment = LATEST  # the moment that the pages show
    is_trial: bool = False  # An editor is viewing the world as a player.

    @property
    def world(self) -> World:
        return without_notes(self.simulation.world) if self.is_player else self.simulation.world

    @property
    def can_edit(self) -> bool:
        return self.is_editor and not self.is_past

    @property
    def is_editor(self) -> bool:
        return self.role in (Role.EDITOR, Role.OWNER)

    @property
    def is_player(self) -> bool:
        return self.role == Role.PLAYER

    @property
    def is_past(self) -> bool:
        return self.moment != LATEST

    @cached_property
    def clock(self) -> int | None:
        return time_at(self.simulation, self.moment)

    @property
    def now(self) -> int:
        return self.simulation.opening if self.clock is None else self.clock

    @cached_property
    def chapters(self) -> Chapters:
        return Chapters(self.simulation, for_player=self.is_player)

    @property
    def turn(self) -> int:
        """Return the number of the latest entry at the moment that the pages show."""
        last = self.simulation.last_sequence
        return last if self.moment.turn is None else min(self.moment.turn, last)

    @property
    def is_owner(self) -> bool:
        return self.role == Role.OWNER

    @cached_property
    def directory(self) -> Directory:
        if self._known_names:
            return self._known_names.directory_of(self.acquaintances)
        return Directory.for_reading(self.simulation)

    @cached_property
    def _known_names(self) -> KnownNames | None:
        return KnownNames(self.simulation, self.character) if self.character else None

    def as_known(self, node: Node) -> Node:
        """Return the node as this user may read it."""
        return self._known_names.as_known(node) if self._known_names else node

    def url(self, name: str, *args: object) -> str:
        return self.simulation.url(name, *args)

    def url_of(self, node: Node) -> str:
        if self.is_player and node.is_character and node != self.character:
            return self.url("node", node.slug)
        return node.url_in(self.simulation)

    @cached_property
    def acquaintances(self) -> set[UUID]:
        """Return the ids of the nodes that a player's character knows of."""
        return self._known_names.acquaintances() if self._known_names else set()

    def knows(self, node: Node) -> bool:
        return not self.is_player or node.pk in self.acquaintances

    def can_see(self, node: Node) -> bool:
        """Say whether a node of this world is among `nodes()`."""
        is_here = node.simulation_id is None or self.simulation.has_node(node.pk)
        return is_here and self.knows(node)

    def nodes(self) -> QuerySet[Node]:
        rows = visible_nodes(self.simulation)
        return rows.filter(pk__in=self.acquaintances) if self.is_player else rows

    def require_own_character(self, character: Node) -> None:
        if self.is_player and character != self.character:
            self.require(Role.VIEWER)

    def require(self, role: Role) -> None:
        if self.is_player and role != Role.PLAYER:
            raise Forbidden(_("You see only what %s knows.") % self.character)
        if self.is_past and role in (Role.EDITOR, Role.OWNER):
            raise Forbidden(_("You are looking at the past. Go back to the present to change it."))
        if RANKS.index(self.role) < RANKS.index(role):
            only_owner = _("Only the world's owner can do this.")
            raise Forbidden(only_owner if self.can_edit else _("You can view this world only."))

    def node(self, slug: str, kind: str | None = None) -> Node:
        node = next(iter(Node.objects.filter(world=self.world.pk, slug=slug)), None)
        if node is None or not self.can_see(node):
            raise NotFound
        node.world = self.world
        return of_kind(self.as_known(node), kind)


def without_notes(world: World) -> World:
    """Return a copy of the world for a player. Its description may give the plot away."""
    shown = copy.copy(world)
    shown.description = ""
    return shown


def worlds_of(user: User, *, as_player: bool = False) -> QuerySet[World]:
    """Return the worlds that the user may read in full. `as_player` adds those they play in."""
    rows = _owned_or_joined(user, as_player=as_player)
    return rows.filter(pk=user.confined_to) if user.confined_to else rows


def player_visits(user: User) -> list[Visit]:
    rows = user.memberships.filter(role=Role.PLAYER).select_related("world__owner")
    return [visit(user, row.world) for row in rows if _token_allows(user, row.world)]


def editors_of(world: World) -> QuerySet[User]:
    editing = world.memberships.filter(role=Role.EDITOR).values("user")
    return User.objects.filter(Q(pk=world.owner_id) | Q(pk__in=editing))


def visit(user: User, world: World, simulation: str = Simulation.MAIN) -> Visit:
    if not _token_allows(user, world):
        raise NotFound
    if world.owner_id == user.pk:
        role = Role.OWNER
    elif membership := world.memberships.filter(user=user).first():
        role = Role(membership.role)
        if (own := membership.simulation) is not None:
            if normal_slug(simulation) not in (Simulation.MAIN, own.slug):
                raise NotFound(_("This world has no such simulation."))
            own.world = world
            return Visit(user, own, role, membership.character)
    else:
        raise NotFound
    sql = "SELECT * FROM worlds_simulation WHERE world_id = %s AND slug = %s"
    if not (runs := select(Simulation, sql, world.pk, normal_slug(simulation))):
        raise NotFound(_("This world has no such simulation."))
    runs[0].world = world
    return Visit(user, runs[0], role)


def find_world(user: User, reference: str) -> World:
    """Find a world by slug or id. Slugs are unique per owner, so the user's own world wins."""
    pk = None
    with suppress(ValueError):
        pk = UUID(reference)
    slug = normal_slug(reference)
    own = _worlds_where(user, "owner_id = %s AND (slug = %s OR id = %s)", user.pk, slug, pk)
    if own := [world for world in own if _token_allows(user, world)]:
        return _only(own)
    return _only(list(worlds_of(user, as_player=True).filter(Q(slug=slug) | Q(pk=pk))))


def world_at(user: User, owner: str, slug: str) -> World:
    """Return the world that a page's URL names."""
    return _only(list(_owned_or_joined(user).filter(owner__username=owner, slug=slug)))


def only_world(user: User) -> World:
    return _only(list(worlds_of(user, as_player=True)))


def find_node(user: User, slug: str, *, world: str | None, simulation: str) -> tuple[Visit, Node]:
    """Find a node by slug. Nodes that the user cannot see never make the slug ambiguous."""
    if world:
        home = find_world(user, world)
        sql = "SELECT * FROM worlds_node WHERE world_id = %s AND slug = %s"
        homes = dict.fromkeys(select(Node, sql, home.pk, slug), home)
    else:
        nodes = select(Node, _NODES_IN_REACH, slug, user.pk, user.pk)
        homes = {
            node: home for node in nodes for home in _worlds_where(user, "id = %s", node.world_id)
        }
    found = {}
    for node, home in homes.items():
        node.world = home
        try:
            entered = visit(user, home, simulation)
        except NotFound:
            if world:
                raise
            continue
        if entered.can_see(node):
            found[home] = (entered, entered.as_known(node))
    return found[_only(list(found))]


def find_row(
    model: type[Row], user: User, row_id: UUID, simulation: str | None = None
) -> tuple[Visit, Row]:
    """Find a row of a simulation by id. If a fork is named, return the fork's copy of the row."""
    rows = model._default_manager.filter(simulation__world__in=worlds_of(user))
    if simulation:
        kin = model.copies_of([row_id]) if issubclass(model, Forkable) else Q(pk=row_id)
        rows = rows.filter(kin, simulation__slug=normal_slug(simulation))
    else:
        rows = rows.filter(pk=row_id)
    row: Any = rows.select_related("simulation__world__owner").first()
    if row is None:
        raise NotFound
    found = visit(user, row.simulation.world, row.simulation.slug)
    row.simulation = found.simulation
    return found, row


def of_kind(node: Node, kind: str | None) -> Node:
    if kind and node.kind != kind:
        raise NotFound(not_of_kind(node, kind))
    return node


def _worlds_where(user: User, condition: str, *values: object) -> list[World]:
    found = select(World, f"SELECT * FROM worlds_world WHERE {condition}", *values)  # noqa: S608
    for world in (world for world in found if world.owner_id == user.pk):
        world.owner = user
    return found


def _only(worlds: list[World]) -> World:
    if not worlds:
        raise NotFound
    if len(worlds) > 1:
        names = ", ".join(sorted(f"{world.slug} ({world.pk})" for world in worlds))
        detail = _("Several of your worlds match: %s. Pick one with ?world=, by slug or id.")
        raise Conflict(detail % names, code="ambiguous_world")
    return worlds[0]


def _token_allows(user: User, world: World) -> bool:
    return user.confined_to in (None, world.pk)


def _owned_or_joined(user: User, *, as_player: bool = True) -> QuerySet[World]:
    joined = Membership.objects.filter(user=user)
    joined = joined if as_player else joined.exclude(role=Role.PLAYER)
    mine = Q(owner=user) | Q(pk__in=joined.values("world"))
    return World.objects.filter(mine).select_related("owner")
