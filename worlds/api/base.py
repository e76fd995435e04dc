"""These base views for routes inside a world check the caller's role before a handler runs."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from drf_spectacular.utils import OpenApiParameter
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.base import Endpoint
from worlds import access
from worlds.access import Row, Visit
from worlds.models import Node, Role, Simulation, Turn
from worlds.services.worlds import lock_world

WORLD = OpenApiParameter("world", description="Its slug or id, if the slug is in several worlds.")
SIMULATION = OpenApiParameter("simulation", default=Simulation.MAIN)
FORK = OpenApiParameter("simulation", description="A fork, to mean its copy and not the original.")


class VisitEndpoint(Endpoint):
    visit: Visit
    allows_world_token = True
    role_to_read = Role.VIEWER  # A route is closed to players unless it says otherwise.
    role_to_write = Role.EDITOR
    writes_one_simulation = False  # By default, a write locks the whole world.
    shared_parameters = [FORK]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self._enter()
        method = str(request.method).lower()
        is_write = request.method not in SAFE_METHODS and not self.only_reads
        if is_write and self.is_atomic and hasattr(self, method):
            self.before_lock()
            setattr(self, method, partial(self._under_lock, getattr(self, method)))

    def before_lock(self) -> None:
        """Do the work for a write that must not hold up other writers, such as running a model."""

    def _enter(self) -> None:
        self.visit = self.find(**self.kwargs)
        is_read = self.request.method in SAFE_METHODS
        self.visit.require(self.role_to_read if is_read else self.role_to_write)

    def _under_lock(
        self, write: Callable[..., Response], request: Request, **path: Any
    ) -> Response:
        """Run a write and serialize its response in one transaction.

        The rows and the caller's role are read again, as they may change while it awaits the lock.
        """
        with transaction.atomic():
            if self.writes_one_simulation:
                self.visit.simulation.lock()
            else:
                lock_world(self.visit.world)
            self._enter()
            return write(request, **path)

    def find(self, **path: Any) -> Visit:
        raise NotImplementedError

    def find_row(self, model: type[Row], row_id: UUID) -> tuple[Visit, Row]:
        simulation = self.request.query_params.get("simulation")
        return access.find_row(model, self.user, row_id, simulation)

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
        world, simulation = self.request.query_params.get("world"), self.simulation_slug
        visit, node = access.find_node(self.user, path["slug"], world=world, simulation=simulation)
        self.node = access.of_kind(node, self.kind)
        return visit


class EntryEndpoint(VisitEndpoint):
    writes_one_simulation = True

    def find(self, **path: Any) -> Visit:
        visit, self.turn = self.find_row(Turn, path["entry_id"])
        return visit
