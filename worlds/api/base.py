"""Routes that act inside a world. They settle who may do what before a handler runs."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from core.api.base import Endpoint
from worlds import access
from worlds.access import Row, Visit
from worlds.models import Node, Role, Simulation, Turn

WORLD = OpenApiParameter("world", description="Its slug or id, if the slug is in several worlds.")
SIMULATION = OpenApiParameter("simulation", default=Simulation.MAIN)
BRANCH = OpenApiParameter(
    "simulation", description="A fork, to mean its copy and not the original."
)


class VisitEndpoint(Endpoint):
    visit: Visit
    is_within_worlds = True
    role_to_read = Role.VIEWER  # so a route is closed to players until it says otherwise
    role_to_write = Role.EDITOR
    shared_parameters = [BRANCH]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.visit = self.find(**kwargs)
        self.visit.require(
            self.role_to_read if request.method in SAFE_METHODS else self.role_to_write
        )

    def find(self, **path: Any) -> Visit:
        raise NotImplementedError

    def find_row(self, model: type[Row], row_id: UUID) -> tuple[Visit, Row]:
        return access.find_row(
            model, self.user, row_id, self.request.query_params.get("simulation")
        )

    @property
    def simulation_slug(self) -> str:
        return self.request.query_params.get("simulation") or Simulation.MAIN

    def get_serializer_context(self) -> dict[str, Any]:
        return {"visit": self.visit}


class WorldEndpoint(VisitEndpoint):
    shared_parameters = [SIMULATION]

    def find(self, **path: Any) -> Visit:
        world = access.find_world(self.user, path["slug"])
        return access.visit(self.user, world, self.simulation_slug)


class NodeEndpoint(VisitEndpoint):
    shared_parameters = [WORLD, SIMULATION]
    node: Node
    kind: str | None = None

    def find(self, **path: Any) -> Visit:
        world = self.request.query_params.get("world")
        visit, node = access.find_node(
            self.user, path["slug"], world=world, simulation=self.simulation_slug
        )
        self.node = access.of_kind(node, self.kind)
        return visit


class EntryEndpoint(VisitEndpoint):
    def find(self, **path: Any) -> Visit:
        visit, self.turn = self.find_row(Turn, path["entry_id"])
        return visit
