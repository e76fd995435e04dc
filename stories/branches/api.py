from functools import partial
from typing import Any
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.base import PageQuery, page_of
from core.api.fields import Choice, Input
from core.errors import Invalid, NotFound
from memories.api.base import CharacterEndpoint, MomentQuery
from memories.knowledge import Viewpoint
from stories import entries
from stories.api.serializers import EntryChangeSerializer
from stories.branches import rewind
from stories.branches.differences import FactKind, compare
from stories.branches.fork import fork
from stories.branches.previews import preview
from worlds import access
from worlds.api.base import EntryEndpoint, WorldEndpoint
from worlds.api.fields import NodeRef, StoryTime
from worlds.api.serializers import SimulationSerializer
from worlds.models import Simulation, Turn
from worlds.services.simulations import create_simulation

PROGRESS = OpenApiParameter(
    "progress", UUID, description="Any new UUID. Meanwhile, `/progress/{id}` says how far it is."
)


def turn_number(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=2**31 - 1, **options)


class NewSimulationSerializer(Input):
    slug = serializers.CharField(max_length=limits.SLUG)
    clock = Choice(Simulation.Clock.values, required=False, help_text="Default: as in `main`.")
    fork_of = serializers.CharField(max_length=limits.SLUG, required=False, allow_null=True)
    at_turn = turn_number(required=False, allow_null=True, help_text="Default: the latest.")


class RewindSerializer(Input):
    to_turn = turn_number()


class RetconSerializer(EntryChangeSerializer):
    delete = serializers.BooleanField(default=False)


class FactSerializer(serializers.Serializer):
    text = serializers.CharField()
    state = serializers.CharField(help_text="For people to read.")


class DifferenceSerializer(serializers.Serializer):
    character = NodeRef()
    kind = Choice([kind.value for kind in FactKind])
    origin_id = serializers.UUIDField(help_text="Its first id or, for a relationship, the other's.")


class RetconChangeSerializer(DifferenceSerializer):
    before = FactSerializer(allow_null=True)
    after = FactSerializer(allow_null=True)


class DivergenceSerializer(DifferenceSerializer):
    here = FactSerializer(source="before", allow_null=True)
    there = FactSerializer(source="after", allow_null=True)


class PreviewSerializer(serializers.Serializer):
    changes = RetconChangeSerializer(many=True)
    entries_deleted = serializers.IntegerField()
    clock_before = StoryTime(allow_null=True)
    clock_after = StoryTime(allow_null=True)


class Simulations(WorldEndpoint):
    @extend_schema(parameters=[PageQuery], responses=page_of(SimulationSerializer))
    def get(self, request: Request, slug: str) -> Response:
        simulations = self.visit.world.simulations.select_related("parent")
        return self.page(SimulationSerializer, simulations)

    @extend_schema(
        parameters=[PROGRESS],
        request=NewSimulationSerializer,
        responses={201: SimulationSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Create a simulation with the same nodes, either empty or forked from one at a turn."""
        given = self.body(NewSimulationSerializer)
        source, at_turn = given.pop("fork_of", None), given.pop("at_turn", None)
        if source is None and at_turn is None:
            run = create_simulation(world=self.visit.world, **given)
        else:
            try:
                parent = access.visit(self.user, self.visit.world, source or self.simulation_slug)
            except NotFound as error:
                raise Invalid(error.detail, field="fork_of") from error
            run = fork(simulation=parent.simulation, at_turn=at_turn, **given)
        return self.answer(SimulationSerializer, run, 201)


class Rewind(WorldEndpoint):
    writes_one_simulation = True

    @extend_schema(parameters=[PROGRESS], request=RewindSerializer, responses=SimulationSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Permanently undo everything that came after a turn."""
        rewind.rewind(simulation=self.visit.simulation, **self.body(RewindSerializer))
        return self.answer(SimulationSerializer, self.visit.simulation)


class RewindPreview(WorldEndpoint):
    is_atomic = False  # It stores nothing.

    @extend_schema(parameters=[PROGRESS], request=RewindSerializer, responses=PreviewSerializer)
    def post(self, request: Request, slug: str) -> Response:
        simulation, given = self.visit.simulation, self.body(RewindSerializer)
        action = partial(rewind.rewind, simulation=simulation, **given)
        return self.answer(PreviewSerializer, preview(simulation, action))


class RetconPreview(EntryEndpoint):
    is_atomic = False  # It stores nothing.

    @extend_schema(parameters=[PROGRESS], request=RetconSerializer, responses=PreviewSerializer)
    def post(self, request: Request, entry_id: UUID) -> Response:
        """Show what this edit, or deleting the entry, would change. Nothing is saved."""
        simulation, edits = self.visit.simulation, self.body(RetconSerializer)
        if edits.pop("delete"):
            rows = Turn.objects.filter(pk=self.turn.pk)
            delete = partial(entries.delete_entries, simulation=simulation, entries=rows)
            return self.answer(PreviewSerializer, preview(simulation, delete))
        revise = partial(entries.revise_entry, turn=self.turn, **edits)
        return self.answer(PreviewSerializer, preview(simulation, revise))


class CharacterComparison(CharacterEndpoint):
    @extend_schema(parameters=[MomentQuery, PageQuery], responses=page_of(DivergenceSerializer))
    def get(self, request: Request, slug: str, run: str) -> Response:
        """List how the character differs between this simulation and another."""
        here, other = self.viewpoint(), access.visit(self.user, self.visit.world, run).simulation
        there = Viewpoint(self.node, other, here.moment)
        return self.page(DivergenceSerializer, compare(here, there))
