from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from claims.sheet import sheet_of
from core.api.base import page_of
from memories.api.base import CharacterEndpoint, MomentQuery
from worlds.api.fields import NodeRef, StoryTime


class FactQuery(MomentQuery):
    subject = NodeRef(required=False, help_text="Gives all facts about this one.")


class KnownFactSerializer(serializers.Serializer):
    text = serializers.CharField()
    claim_id = serializers.UUIDField(source="claim.pk", allow_null=True)
    until = StoryTime(source="until.story_time", allow_null=True, help_text="When it changed.")
    state = serializers.CharField(help_text="Of a promise, a debt or an object.")


class FactsOnSubjectSerializer(serializers.Serializer):
    subject = NodeRef()
    facts = KnownFactSerializer(many=True, source="lines")
    more = serializers.IntegerField(help_text="So many facts about it were left out.")


class Facts(CharacterEndpoint):
    @extend_schema(parameters=[FactQuery], responses=page_of(FactsOnSubjectSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List the weightiest of what the character knows now, and their own open promises."""
        sections = sheet_of(self.viewpoint(), self.query(FactQuery).get("subject"))
        results = self.show(FactsOnSubjectSerializer, sections, many=True)
        return Response({"results": results, "next": None})
