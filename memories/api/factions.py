"""Factions, and what they or the whole world know."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.base import PageQuery, page_of
from core.api.fields import Input, words
from core.errors import NotFound
from memories.api.base import MomentQuery, moment_asked
from memories.api.inputs import one_to_ten
from memories.knowledge import local_ids
from memories.services import lore
from worlds.api.base import NodeEndpoint, VisitEndpoint, WorldEndpoint
from worlds.api.fields import NodeRef, NodeRefs, StoryTime
from worlds.models import Node
from worlds.services import factions


class FactionMembersSerializer(Input):
    members = NodeRefs(Node.Kind.CHARACTER)


class NewLoreSerializer(Input):
    content = serializers.CharField(max_length=limits.TEXT)
    importance = one_to_ten()
    keywords = words(help_text="Further words that recall finds it by.")


class LoreSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="atom_id", help_text="The memory's.")
    content = serializers.CharField(source="atom.summary")
    importance = serializers.IntegerField()
    faction = NodeRef(allow_null=True)
    timestamp = StoryTime(source="atom.event.story_time")


class FactionEndpoint(NodeEndpoint):
    kind = Node.Kind.FACTION

    def change(self, **changes: Any) -> None:
        factions.change_members(simulation=self.visit.simulation, faction=self.node, **changes)


class FactionMembers(FactionEndpoint):
    @extend_schema(parameters=[MomentQuery], responses=FactionMembersSerializer)
    def get(self, request: Request, slug: str) -> Response:
        members = factions.members_of(self.visit.simulation, self.node, moment_asked(self))
        return self.answer(FactionMembersSerializer, {"members": members})

    @extend_schema(request=FactionMembersSerializer, responses=FactionMembersSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Replace the members. New ones learn its standing knowledge, and none of its past."""
        self.change(joining=self.body(FactionMembersSerializer)["members"], leaving=None)
        return self.get(request, slug)


class FactionMember(FactionEndpoint):
    @extend_schema(operation_id="nodes_members_join", request=None, responses={204: None})
    def put(self, request: Request, slug: str, other: str) -> Response:
        self.change(joining=[self.visit.node(other, Node.Kind.CHARACTER)])
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, other: str) -> Response:
        """Remove a member, who keeps what they know."""
        self.change(leaving=[self.visit.node(other, Node.Kind.CHARACTER)])
        return Response(status=204)


class LoreEndpoint(VisitEndpoint):
    @property
    def faction(self) -> Node | None:
        return getattr(self, "node", None)


class LoreListEndpoint(LoreEndpoint):
    @extend_schema(parameters=[PageQuery], responses=page_of(LoreSerializer))
    def get(self, request: Request, slug: str) -> Response:
        return self.page(LoreSerializer, lore.lore_of(self.visit.simulation, self.faction))

    @extend_schema(request=NewLoreSerializer, responses={201: LoreSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Add standing knowledge. Whoever comes later knows it too, and it does not fade."""
        given = self.body(NewLoreSerializer) | {"faction": self.faction, "author": self.user}
        created = lore.add_lore(simulation=self.visit.simulation, **given)
        return self.answer(LoreSerializer, created, 201)


class LoreWithdrawalEndpoint(LoreEndpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, memory_id: UUID) -> Response:
        """Stop newcomers from learning it. To take it from everyone, erase the memory."""
        rows = lore.lore_of(simulation := self.visit.simulation, self.faction)
        if (found := rows.filter(atom__in=local_ids(simulation, [memory_id])).first()) is None:
            raise NotFound
        lore.withdraw(lore=found)
        return Response(status=204)


class FactionKnowledge(FactionEndpoint, LoreListEndpoint):
    """What all of a faction's members know."""


class CommonKnowledge(WorldEndpoint, LoreListEndpoint):
    """What everyone knows."""


class FactionWithdrawal(FactionEndpoint, LoreWithdrawalEndpoint):
    pass


class CommonWithdrawal(WorldEndpoint, LoreWithdrawalEndpoint):
    pass
