from django.db.models import Q
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.base import Endpoint, PageQuery, page_of
from core.errors import NotFound
from worlds import access
from worlds.api import serializers as shapes
from worlds.api.base import NodeEndpoint, WorldEndpoint
from worlds.models import Node, Role, Simulation
from worlds.services import calendars, members, nodes, scenes, simulations, worlds


class Worlds(Endpoint):
    allows_world_token = True

    @extend_schema(
        operation_id="worlds_list",
        parameters=[PageQuery],
        responses=page_of(shapes.WorldSerializer),
    )
    def get(self, request: Request) -> Response:
        rows = access.worlds_of(self.user, as_player=True).prefetch_related("simulations")
        played = {play.world.pk for play in access.player_visits(self.user)}
        return self.page(
            shapes.WorldSerializer,
            rows,
            lambda some: [access.without_notes(w) if w.pk in played else w for w in some],
        )

    @extend_schema(request=shapes.NewWorldSerializer, responses={201: shapes.WorldSerializer})
    def post(self, request: Request) -> Response:
        self.require_whole_account()
        world = worlds.create_world(owner=self.user, **self.body(shapes.NewWorldSerializer))
        return self.answer(shapes.WorldSerializer, world, 201)


class OneWorld(WorldEndpoint):
    role_to_read = Role.PLAYER
    role_to_write = Role.OWNER

    @extend_schema(responses=shapes.WorldSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return self.answer(shapes.WorldSerializer, self.visit.world)

    @extend_schema(request=shapes.WorldChangeSerializer, responses=shapes.WorldSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        changes = self.body(shapes.WorldChangeSerializer)
        world = worlds.update_world(world=self.visit.world, **changes)
        return self.answer(shapes.WorldSerializer, world)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        worlds.delete_world(world=self.visit.world)
        return Response(status=204)


class WorldCalendar(WorldEndpoint):
    role_to_read = Role.PLAYER
    role_to_write = Role.OWNER

    @extend_schema(responses=shapes.CalendarSerializer)
    def get(self, request: Request, slug: str) -> Response:
        rules = self.visit.world.calendar_rules or {"kind": "gregorian"}
        return self.answer(shapes.CalendarSerializer, rules)

    @extend_schema(request=shapes.CalendarSerializer, responses=shapes.CalendarSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Replace the calendar. Past events get new dates, but stay as far apart as they were."""
        calendars.set_calendar(world=self.visit.world, **self.body(shapes.CalendarSerializer))
        return self.get(request, slug)


class OneSimulation(WorldEndpoint):
    role_to_write = Role.OWNER

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, run: str) -> Response:
        simulation = access.visit(self.user, self.visit.world, run).simulation
        simulations.delete_simulation(simulation=simulation)
        return Response(status=204)


class Members(WorldEndpoint):
    @extend_schema(parameters=[PageQuery], responses=page_of(shapes.MemberSerializer))
    def get(self, request: Request, slug: str) -> Response:
        rows = self.visit.world.memberships.select_related("user", "character", "simulation")
        return self.page(shapes.MemberSerializer, rows)


class Member(WorldEndpoint):
    role_to_write = Role.OWNER

    @extend_schema(request=shapes.RoleSerializer, responses=shapes.MemberSerializer)
    def put(self, request: Request, slug: str, username: str) -> Response:
        given = self.body(shapes.RoleSerializer) | {"simulation": self.visit.simulation}
        member = members.set_member(world=self.visit.world, username=username, **given)
        return self.answer(shapes.MemberSerializer, member)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, username: str) -> Response:
        if (member := self.visit.world.memberships.filter(user__username=username).first()) is None:
            raise NotFound
        members.remove_member(membership=member)
        return Response(status=204)


class Nodes(Endpoint):
    allows_world_token = True

    @extend_schema(
        operation_id="nodes_list",
        parameters=[shapes.NodeQuery],
        responses=page_of(shapes.NodeSerializer),
    )
    def get(self, request: Request) -> Response:
        wanted = self.query(shapes.NodeQuery)
        met = {pk: play for play in access.player_visits(self.user) for pk in play.acquaintances}
        rows = Node.objects.filter(Q(world__in=access.worlds_of(self.user)) | Q(pk__in=met))
        rows = rows.prefetch_related("world__owner")
        if "world" in wanted:
            rows = rows.filter(world=access.find_world(self.user, wanted["world"]))
        if "kind" in wanted:
            rows = rows.filter(kind=wanted["kind"])
        return self.page(
            shapes.NodeSerializer,
            rows.select_related("simulation").order_by("title", "id"),
            lambda some: [met[n.pk].as_known(n) if n.pk in met else n for n in some],
        )

    @extend_schema(request=shapes.NewNodeSerializer, responses={201: shapes.NodeSerializer})
    def post(self, request: Request) -> Response:
        given = self.body(shapes.NewNodeSerializer)
        world, own = access.find_world(self.user, given.pop("world")), given.pop("simulation", None)
        visit = access.visit(self.user, world, own or Simulation.MAIN)
        visit.require(Role.EDITOR)
        node = nodes.create_node(world=world, simulation=visit.simulation if own else None, **given)
        return self.answer(shapes.NodeSerializer, node, 201)


class OneNode(NodeEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(responses=shapes.NodeSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return self.answer(shapes.NodeSerializer, self.node)

    @extend_schema(request=shapes.NodeChangeSerializer, responses=shapes.NodeSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        node = nodes.update_node(node=self.node, **self.body(shapes.NodeChangeSerializer))
        return self.answer(shapes.NodeSerializer, node)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        nodes.delete_node(node=self.node, author=self.user, within=self.visit.simulation)
        return Response(status=204)


class CurrentScene(NodeEndpoint):
    kind = Node.Kind.STORY

    @extend_schema(responses=shapes.SceneSerializer)
    def get(self, request: Request, slug: str) -> Response:
        if (scene := scenes.current_scene(self.visit.simulation, self.node)) is None:
            raise NotFound(_("This story has no scene yet."))
        return self.answer(shapes.SceneSerializer, scene)

    @extend_schema(request=shapes.SceneSerializer, responses=shapes.SceneSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Set the scene. Its cast witnesses the entries that name no witnesses."""
        changes = self.body(shapes.SceneSerializer)
        scene = scenes.set_scene(simulation=self.visit.simulation, story=self.node, **changes)
        return self.answer(shapes.SceneSerializer, scene)
