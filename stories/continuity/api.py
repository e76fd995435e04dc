from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.base import PageQuery, page_of
from core.api.fields import Choice, Input
from memories.api.outputs import texts
from stories.continuity import warnings
from stories.models import ContinuityCheck
from worlds import turns
from worlds.api.base import EntryEndpoint, NodeEndpoint
from worlds.api.fields import NodeRef, NodeRefs
from worlds.models import Node


class SlipSerializer(serializers.Serializer):
    entry_id = serializers.UUIDField(source="turn.pk")
    sequence = serializers.IntegerField(source="turn.sequence")
    speaker = NodeRef(source="turn.speaker", allow_null=True)
    kind = Choice(ContinuityCheck.Kind.values)
    memory_id = serializers.UUIDField(source="atom.pk")
    content = serializers.CharField(source="atom.summary")
    words = texts(help_text="Those of the line that come from it.")
    known_by = NodeRefs(source="knowers")
    forgotten = serializers.BooleanField(
        source="is_forgotten", help_text="The speaker knew it once."
    )


class SettlementSerializer(Input):
    memory_id = serializers.UUIDField()
    action = Choice(["add_witness", "dismiss"])


class ContinuityWarnings(NodeEndpoint):
    kind = Node.Kind.STORY

    @extend_schema(parameters=[PageQuery], responses=page_of(SlipSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List the warnings that have been found so far. `limit` and `offset` count entries."""
        window, rows = self.query(PageQuery), turns.turns_of(self.visit.simulation, self.node)
        end = window["offset"] + window["limit"]
        entries = list(rows.values_list("pk", flat=True)[window["offset"] : end])
        checks = list(warnings.open_warnings(self.visit.simulation).filter(turn__in=entries))
        following = self.page_url(end) if rows[end : end + 1].exists() else None
        results = self.show(
            SlipSerializer, warnings.described(checks, self.visit.directory), many=True
        )
        return Response({"results": results, "next": following})


class ResolveWarning(EntryEndpoint):
    @extend_schema(request=SettlementSerializer, responses={204: None})
    def post(self, request: Request, entry_id: UUID) -> Response:
        """Make the speaker a witness of that memory, or dismiss the warning."""
        given = self.body(SettlementSerializer)
        memory_id, adds = given["memory_id"], given["action"] == "add_witness"
        warnings.resolve(turn=self.turn, memory_id=memory_id, add_witness=adds, author=self.user)
        return Response(status=204)
