from collections.abc import Mapping
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api import inputs
from memories.api.outputs import AtomSerializer
from memories.models import MemoryAtom
from memories.services import erasure, shared_memories
from worlds import access
from worlds.access import Visit
from worlds.api.base import SIMULATION, WORLD, VisitEndpoint


class AtomEndpoint(VisitEndpoint):
    def find(self, **path: Any) -> Visit:
        visit, self.atom = self.find_row(MemoryAtom, path["memory_id"])
        return visit

    def with_holders(self, atom_id: UUID, status: int = 200) -> Response:
        atoms = MemoryAtom.objects.prefetch_related("remembrances__character")
        return self.answer(AtomSerializer, atoms.get(pk=atom_id), status)


class Atoms(AtomEndpoint):
    shared_parameters = [WORLD, SIMULATION]

    def find(self, **path: Any) -> Visit:
        body = self.request.data if isinstance(self.request.data, Mapping) else {}
        where = inputs.AtomHomeSerializer(data={**self.request.query_params.dict(), **body})
        where.is_valid(raise_exception=True)
        named = where.validated_data.get("world")
        world = access.find_world(self.user, named) if named else access.only_world(self.user)
        simulation_slug = where.validated_data.get("simulation", self.simulation_slug)
        return access.visit(self.user, world, simulation_slug)

    @extend_schema(request=inputs.NewAtomSerializer, responses={201: AtomSerializer})
    def post(self, request: Request) -> Response:
        """Give one memory to several characters, each with their own remembrance of it."""
        given = self.body(inputs.NewAtomSerializer)
        fields = {name: given[name] for name in given if name not in ("world", "simulation")}
        atom = shared_memories.share_memory(
            simulation=self.visit.simulation, author=self.user, **fields
        )
        return self.with_holders(atom.pk, 201)


class Atom(AtomEndpoint):
    @extend_schema(responses=AtomSerializer)
    def get(self, request: Request, memory_id: UUID) -> Response:
        """Return the shared memory and everyone who holds it."""
        return self.with_holders(self.atom.pk)

    @extend_schema(request=inputs.AtomChangeSerializer, responses=AtomSerializer)
    def patch(self, request: Request, memory_id: UUID) -> Response:
        """Change the memory for everyone. If it is reworded, it stops being evidence."""
        given = self.body(inputs.AtomChangeSerializer)
        shared_memories.revise_atom(atom=self.atom, author=self.user, **given)
        return self.with_holders(self.atom.pk)

    @extend_schema(parameters=[inputs.EraseQuery], responses={204: None})
    def delete(self, request: Request, memory_id: UUID) -> Response:
        """Erase it from everyone, for good."""
        erasure.erase_memory(atom=self.atom, author=self.user, **self.query(inputs.EraseQuery))
        return Response(status=204)


class Holders(AtomEndpoint):
    @extend_schema(request=inputs.HoldersSerializer, responses=AtomSerializer)
    def put(self, request: Request, memory_id: UUID) -> Response:
        """Replace who holds the memory. A holder who stays keeps the values that are left out."""
        given = self.body(inputs.HoldersSerializer)
        shared_memories.reassign_memory(atom=self.atom, author=self.user, **given)
        return self.with_holders(self.atom.pk)
