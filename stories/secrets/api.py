from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.base import PageQuery, page_of
from core.api.fields import Choice, Input
from memories.api.atoms import AtomEndpoint
from memories.api.base import MomentQuery, moment_asked
from memories.api.outputs import texts
from stories.secrets import continuity
from stories.secrets.candidates import secrets_in
from stories.secrets.spread import Awareness, How, spread_of
from worlds import turns
from worlds.api.base import EntryEndpoint, NodeEndpoint, WorldEndpoint
from worlds.api.fields import NodeRef, NodeRefs, StoryTime
from worlds.models import Node


class SecretQuery(MomentQuery):
    query = serializers.CharField(max_length=limits.STATEMENT, default="", allow_blank=True)


class SecretSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="atom.pk")
    content = serializers.CharField(source="atom.summary")
    timestamp = StoryTime(source="atom.event.story_time")
    known_by = NodeRefs(source="knowers", help_text="Who holds it, or a true retelling of it.")


class LinkSerializer(serializers.Serializer):
    memory_id = serializers.UUIDField(source="memory.atom_id")
    character = NodeRef(source="memory.character")
    how = Choice([how.value for how in How])
    told_by = NodeRef(source="source", allow_null=True)
    timestamp = StoryTime(source="since.time")
    turn = serializers.IntegerField(source="since.turn")
    confidence = serializers.FloatField(source="memory.confidence")
    is_false = serializers.BooleanField(help_text="A lie, or a denial of it.")


class KnowerSerializer(serializers.Serializer):
    character = NodeRef()
    standing = Choice([standing.value for standing in Awareness])
    learned = LinkSerializer(source="first", allow_null=True)
    forgotten_at = StoryTime(source="forgotten.time", allow_null=True)
    other_versions = texts(help_text="What they have heard, or believe, against it.")


class SpreadSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="atom.pk", help_text="Of the memory that it began with.")
    content = serializers.CharField(source="atom.summary")
    characters = KnowerSerializer(many=True, source="knowers")
    links = LinkSerializer(many=True)


class SlipSerializer(serializers.Serializer):
    entry_id = serializers.UUIDField(source="turn.pk")
    sequence = serializers.IntegerField(source="turn.sequence")
    speaker = NodeRef(source="turn.speaker")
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


class Secrets(WorldEndpoint):
    @extend_schema(parameters=[SecretQuery, PageQuery], responses=page_of(SecretSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List the memories that match the query or, without one, important ones not all hold."""
        query = self.query(SecretQuery)["query"]
        secrets = secrets_in(self.visit.directory, moment_asked(self), query)
        return self.page(SecretSerializer, secrets)


class SpreadOfSecret(AtomEndpoint):
    @extend_schema(parameters=[SecretQuery], responses=SpreadSerializer)
    def get(self, request: Request, memory_id: UUID) -> Response:
        """Show who knows a memory, since when and how. `query` picks among its sentences."""
        query = self.query(SecretQuery)["query"]
        spread = spread_of(self.atom, self.visit.directory, moment_asked(self), query)
        return self.answer(SpreadSerializer, spread)


class ContinuityWarnings(NodeEndpoint):
    kind = Node.Kind.STORY

    @extend_schema(parameters=[PageQuery], responses=page_of(SlipSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List lines that rely on what only others know. `limit` and `offset` count entries."""
        window, rows = self.query(PageQuery), turns.turns_of(self.visit.simulation, self.node)
        end = window["offset"] + window["limit"]
        warnings = continuity.find_warnings(rows[window["offset"] : end], self.visit.directory)
        following = self.page_url(end) if rows[end : end + 1].exists() else None
        results = self.show(SlipSerializer, warnings, many=True)
        return Response({"results": results, "next": following})


class ResolveWarning(EntryEndpoint):
    @extend_schema(request=SettlementSerializer, responses={204: None})
    def post(self, request: Request, entry_id: UUID) -> Response:
        """Make the speaker a witness of that memory, or dismiss the warning."""
        given = self.body(SettlementSerializer)
        memory_id, adds = given["memory_id"], given["action"] == "add_witness"
        continuity.resolve(turn=self.turn, memory_id=memory_id, add_witness=adds, author=self.user)
        return Response(status=204)
