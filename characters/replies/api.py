from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from characters.context.api import ContextAskSerializer
from characters.replies.prompts import REPLY_TOKENS, reply_to
from core import limits
from core.api.schema import ErrorSerializer
from memories.api.base import CharacterEndpoint


class PromptSerializer(ContextAskSerializer):
    prompt = serializers.CharField(max_length=limits.TEXT)
    situation = serializers.CharField(max_length=limits.TEXT, allow_blank=True, default="")
    reply_tokens = serializers.IntegerField(
        min_value=1, max_value=limits.REPLY_TOKENS, default=REPLY_TOKENS
    )


class ReplySerializer(serializers.Serializer):
    text = serializers.CharField()
    memory_ids = serializers.ListField(
        child=serializers.UUIDField(), help_text="The memories that the model was given."
    )


class Generate(CharacterEndpoint):
    only_reads = True

    @extend_schema(
        request=PromptSerializer,
        responses={
            200: ReplySerializer,
            502: OpenApiResponse(ErrorSerializer, "The model failed."),
            503: OpenApiResponse(ErrorSerializer, "No model is connected."),
        },
    )
    def post(self, request: Request, slug: str) -> Response:
        """Generate the character's reply to a prompt. The character remembers nothing of it."""
        asked = self.body(PromptSerializer)
        options = {name: value for name, value in asked.items() if not name.startswith("as_of")}
        viewpoint = self.viewpoint(asked)
        reply = reply_to(viewpoint, directory=self.visit.directory, user=self.user, **options)
        return self.answer(ReplySerializer, reply)
