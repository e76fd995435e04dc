from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from characters.context import DEFAULT_TOKENS, Part, build_context
from core import limits
from core.api.fields import Choice, words
from memories.api.base import CharacterEndpoint
from memories.api.outputs import texts
from memories.api.traits import SceneAskSerializer
from worlds.models import Role


class ContextAskSerializer(SceneAskSerializer):
    states = words(help_text="For the skills. Default: the character's current states.")
    max_tokens = serializers.IntegerField(
        min_value=1, max_value=limits.CONTEXT_TOKENS, default=DEFAULT_TOKENS
    )


class ContextItemSerializer(serializers.Serializer):
    id = serializers.UUIDField(
        help_text="A claim's, a fact's, a skill's, a character's or a memory's."
    )
    part = Choice([part.value for part in Part])
    tokens = serializers.IntegerField()
    reasons = texts()
    triggers = texts(source="stirred_by", help_text="Those that the situation fired.")


class ContextSerializer(serializers.Serializer):
    text = serializers.CharField()
    tokens = serializers.IntegerField(help_text="An estimate that errs on the high side.")
    included = ContextItemSerializer(many=True)
    omitted = ContextItemSerializer(many=True, help_text="Repeats, and what had no room.")


class CharacterContext(CharacterEndpoint):
    role_to_write, only_reads = Role.PLAYER, True

    @extend_schema(request=ContextAskSerializer, responses=ContextSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Return what the character has in mind in a situation, as text for a prompt."""
        asked = self.body(ContextAskSerializer)
        context = build_context(
            self.viewpoint(asked),
            asked["situation"],
            involved=asked.get("involved", ()),
            states=asked.get("states"),
            max_tokens=asked["max_tokens"],
            directory=self.visit.directory,
        )
        return self.answer(ContextSerializer, context)
