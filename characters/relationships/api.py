from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from characters.relationships.ties import ties_of
from claims import beliefs
from core import limits
from core.api.base import PageQuery, page_of
from memories import knowledge
from memories.api.base import CharacterEndpoint, MomentQuery
from memories.knowledge import Viewpoint
from relations.api import serializers as shapes
from relations.between_characters import bond_with, bonds_of
from relations.layers import character_layers
from relations.services.scenes import rescore_scene
from worlds.api.fields import NodeRef, StoryTime
from worlds.models import Node, Role


class BondSerializer(shapes.CourseSerializer):
    character = NodeRef(source="other")


class MeetingSerializer(shapes.StepSerializer):
    scene_id = serializers.IntegerField()
    timestamp = StoryTime(source="time")
    is_turning_point = serializers.SerializerMethodField()

    def get_is_turning_point(self, entry: dict[str, Any]) -> bool:
        return bool(entry["scoring"].turning_points)


class BondDetailsSerializer(serializers.Serializer):
    tie = serializers.CharField(allow_null=True, help_text="What they believe the two to be.")
    layers = shapes.LayersSerializer()
    scenes = MeetingSerializer(many=True)
    shared_memory_ids = serializers.ListField(
        child=serializers.UUIDField(), help_text="The weightiest 1,000."
    )
    claim_ids = serializers.ListField(child=serializers.UUIDField(), help_text="About the other.")


class FullBondSerializer(BondSerializer, BondDetailsSerializer):
    pass


class Bonds(CharacterEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(
        operation_id="nodes_relationships_list",
        parameters=[MomentQuery, PageQuery],
        responses=page_of(BondSerializer),
    )
    def get(self, request: Request, slug: str) -> Response:
        """List the character's relationship with everyone they have dealt with."""
        return self.page(BondSerializer, bonds_of(self.viewpoint(), self.visit.directory))


class BondEndpoint(CharacterEndpoint):
    @property
    def other(self) -> Node:
        return self.visit.node(self.kwargs["other"], Node.Kind.CHARACTER)

    def bond(self, viewpoint: Viewpoint) -> Response:
        bond = bond_with(viewpoint, other := self.other, self.visit.directory)
        shared = knowledge.shared_with(viewpoint, other)[: limits.PAGE_SIZE]
        pairs = zip(bond.meetings, bond.course.steps, strict=True)
        tie = ties_of(viewpoint, self.visit.directory).get(other)
        details: dict[str, Any] = {
            "tie": tie and tie.statement,
            "layers": character_layers(bond.course, self.visit.world.language),
            "scenes": [meeting._asdict() | {"step": step} for meeting, step in pairs],
            "shared_memory_ids": shared.values_list("atom", flat=True),
            "claim_ids": beliefs.held(viewpoint, subject=other).values_list("pk", flat=True),
        }
        return Response(self.show(BondSerializer, bond) | self.show(BondDetailsSerializer, details))


class OneBond(BondEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(parameters=[MomentQuery], responses=FullBondSerializer)
    def get(self, request: Request, slug: str, other: str) -> Response:
        return self.bond(self.viewpoint())


class Rescore(BondEndpoint):
    @extend_schema(request=shapes.RescoreSerializer, responses=FullBondSerializer)
    def put(self, request: Request, slug: str, other: str, scene_id: int) -> Response:
        """Score one scene by hand. Without `signals`, its estimate counts again."""
        given = self.whose | self.body(shapes.RescoreSerializer)
        rescore_scene(other=self.other, scene_id=scene_id, **given)
        return self.bond(self.latest)
