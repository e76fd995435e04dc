from typing import Any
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
from stories.models import DISCLOSURES, Awareness, Secret, SecretPassage
from stories.secrets import services
from stories.secrets.candidates import memories_in
from stories.secrets.spread import How
from stories.secrets.tracing import spread_of_memory, who_knows
from worlds.access import Visit
from worlds.api.base import VisitEndpoint, WorldEndpoint
from worlds.api.fields import NodeRef, NodeRefs, StoryTime
from worlds.models import Node


class SecretQuery(MomentQuery):
    query = serializers.CharField(max_length=limits.STATEMENT, default="", allow_blank=True)


class SecretSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="subject.pk")
    content = serializers.CharField(source="text")
    timestamp = StoryTime(source="subject.event.story_time")
    known_by = NodeRefs()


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
    standing = Choice(Awareness.values)
    since_turn = serializers.IntegerField(source="since.turn", allow_null=True)
    learned = LinkSerializer(source="first", allow_null=True)
    forgotten_at = StoryTime(source="forgotten.time", allow_null=True)
    other_versions = texts(help_text="What they have heard, or believe, against it.")


class SpreadSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="subject.pk", help_text="Of the memory that it began with.")
    content = serializers.CharField(source="text")
    characters = KnowerSerializer(many=True, source="knowers")
    links = LinkSerializer(many=True)


class PlotSecretSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="subject.pk")
    text = serializers.CharField()
    reader = Choice(Awareness.values, source="reader.standing")
    known_by = NodeRefs()
    characters = KnowerSerializer(many=True, source="knowers")


class NewPlotSecretSerializer(Input):
    text = serializers.CharField(max_length=limits.STATEMENT, default="", allow_blank=True)
    memory_id = serializers.UUIDField(
        default=None, help_text="A memory that reveals it. Without `text`, it gives the words."
    )


class PlotSecretEditSerializer(Input):
    text = serializers.CharField(max_length=limits.STATEMENT)


class SecretPassageSerializer(serializers.Serializer):
    memory_id = serializers.UUIDField(source="atom_id")
    turn = serializers.IntegerField(source="atom.event.sequence")
    excerpt = serializers.CharField()
    kind = Choice(list(DISCLOSURES))
    state = Choice(SecretPassage.State.values)


class PassageVerdictSerializer(Input):
    kind = Choice(list(DISCLOSURES))


class StatedAwarenessSerializer(Input):
    characters = NodeRefs(Node.Kind.CHARACTER, default=list)
    reader = serializers.BooleanField(default=False)
    standing = Choice(Awareness.values, allow_null=True, help_text="Null takes it back.")
    turn = serializers.IntegerField(default=0, help_text="It holds after this one. 0 is the start.")


class Secrets(WorldEndpoint):
    @extend_schema(parameters=[SecretQuery, PageQuery], responses=page_of(SecretSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List the memories that match the query or, without one, important ones not all hold."""
        asked = (self.visit.directory, moment_asked(self), self.query(SecretQuery)["query"])
        return self.page(SecretSerializer, who_knows(memories_in(*asked), *asked))


class SpreadOfSecret(AtomEndpoint):
    @extend_schema(parameters=[SecretQuery], responses=SpreadSerializer)
    def get(self, request: Request, memory_id: UUID) -> Response:
        """Show who knows a memory, since when and how. `query` picks among its sentences."""
        query = self.query(SecretQuery)["query"]
        spread = spread_of_memory(self.atom, self.visit.directory, moment_asked(self), query)
        return self.answer(SpreadSerializer, spread)


class TracesSecrets(VisitEndpoint):
    writes_one_simulation = True

    def traced(self, secret: Secret, status: int = 200) -> Response:
        [spread] = who_knows([secret], self.visit.directory, moment_asked(self))
        return Response(self.show(PlotSecretSerializer, spread), status=status)


class PlotSecrets(TracesSecrets, WorldEndpoint):
    @extend_schema(parameters=[MomentQuery, PageQuery], responses=page_of(PlotSecretSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List the author's secrets, with where each character and the reader stand to them."""
        secrets = list(self.visit.simulation.secrets.all())
        spreads = who_knows(secrets, self.visit.directory, moment_asked(self))
        return self.page(PlotSecretSerializer, spreads)

    @extend_schema(request=NewPlotSecretSerializer, responses={201: PlotSecretSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Write a secret. Its passages are proposed in the background."""
        given = self.body(NewPlotSecretSerializer)
        return self.traced(services.create_secret(simulation=self.visit.simulation, **given), 201)


class SecretEndpoint(TracesSecrets):
    def find(self, **path: Any) -> Visit:
        visit, self.secret = self.find_row(Secret, path["secret_id"])
        return visit


class PlotSecret(SecretEndpoint):
    @extend_schema(parameters=[MomentQuery], responses=PlotSecretSerializer)
    def get(self, request: Request, secret_id: UUID) -> Response:
        return self.traced(self.secret)

    @extend_schema(request=PlotSecretEditSerializer, responses=PlotSecretSerializer)
    def patch(self, request: Request, secret_id: UUID) -> Response:
        given = self.body(PlotSecretEditSerializer)
        return self.traced(services.reword_secret(secret=self.secret, **given))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, secret_id: UUID) -> Response:
        services.delete_secret(secret=self.secret)
        return Response(status=204)


class SecretPassages(SecretEndpoint):
    @extend_schema(parameters=[PageQuery], responses=page_of(SecretPassageSerializer))
    def get(self, request: Request, secret_id: UUID) -> Response:
        """List the passages that were proposed, confirmed or rejected, the likeliest first."""
        rows = self.secret.passages.select_related("atom__event", "atom__speaker").order_by(
            "-score", "pk"
        )
        return self.page(SecretPassageSerializer, rows)


class OneSecretPassage(SecretEndpoint):
    @extend_schema(request=PassageVerdictSerializer, responses=PlotSecretSerializer)
    def put(self, request: Request, secret_id: UUID, memory_id: UUID) -> Response:
        """Confirm that a memory reveals, hints at or denies the secret, proposed or not."""
        kind = self.body(PassageVerdictSerializer)["kind"]
        services.judge_passage(secret=self.secret, memory_id=memory_id, kind=kind)
        return self.traced(self.secret)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, secret_id: UUID, memory_id: UUID) -> Response:
        """Reject it, so that it is not proposed again."""
        services.judge_passage(secret=self.secret, memory_id=memory_id, kind=None)
        return Response(status=204)


class SecretKnowers(SecretEndpoint):
    @extend_schema(request=StatedAwarenessSerializer, responses=PlotSecretSerializer)
    def post(self, request: Request, secret_id: UUID) -> Response:
        """Say where characters or the reader stand after a turn, whatever came before it."""
        given = self.body(StatedAwarenessSerializer)
        given["characters"] = [*given["characters"], *[None] * given.pop("reader")]
        services.state_awareness(secret=self.secret, **given)
        return self.traced(self.secret)
