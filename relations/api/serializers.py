from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core import limits
from core.api.fields import BoundedList, Choice, Fraction, Input, note
from core.text.messages import text_of
from relations.companions import Companionship
from relations.layers import BUDGETS
from relations.models import RESILIENCE_TYPES, Layers, ScoreSource
from relations.prompt import guidance_text
from relations.vector import DIMENSIONS, Guidance
from worlds.api.fields import Blankable


class SignalsSerializer(Input):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: Fraction() for name in DIMENSIONS}


class VectorSerializer(serializers.Serializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: serializers.FloatField() for name in DIMENSIONS}


@extend_schema_field({"type": ["string", "array", "null"]})
class MessageContent(serializers.Field):
    def to_internal_value(self, data: Any) -> str:
        if (text := text_of(data)) is None:
            raise serializers.ValidationError(_("Send a text, or a list of parts."))
        field = serializers.CharField(max_length=limits.TEXT, allow_blank=True)
        return str(field.run_validation(text))

    def to_representation(self, value: str) -> str:
        return value


class MessageSerializer(serializers.Serializer):
    """A message in the format of a chat API. Any other keys are ignored."""

    role = Choice(["user", "assistant", "system", "developer", "tool"])
    content = MessageContent(allow_null=True, default="")

    def validate_content(self, value: str | None) -> str:
        return value or ""


class RescoreSerializer(Input):
    signals = SignalsSerializer(required=False)
    corrections = BoundedList(
        child=Choice(DIMENSIONS), max_length=limits.WORDS_PER_LIST, required=False
    )
    resilience_type = Choice(list(RESILIENCE_TYPES), required=False, allow_null=True)


class NewConversationSerializer(RescoreSerializer):
    session_id = serializers.CharField(max_length=limits.NAME)
    messages = BoundedList(
        child=MessageSerializer(), max_length=limits.MESSAGES, allow_empty=False, required=False
    )


class SignalEvidenceSerializer(serializers.Serializer):
    dimension = Choice(DIMENSIONS)
    cue = serializers.CharField()
    value = serializers.FloatField(help_text="Where it points.")
    quote = serializers.CharField()


class DriftSerializer(serializers.Serializer):
    dimension = Choice(DIMENSIONS)
    baseline = serializers.FloatField()
    current = serializers.FloatField()


class StepSerializer(serializers.Serializer):
    """The scores of one conversation or scene, and the vector after it."""

    number = serializers.IntegerField(source="step.number")
    signals = SignalsSerializer(source="step.scoring.signals")
    corrections = serializers.ListField(child=Choice(DIMENSIONS), source="step.scoring.corrections")
    resilience_type = Choice(list(RESILIENCE_TYPES), source="step.scoring.resilience_type")
    evidence = SignalEvidenceSerializer(many=True, source="step.scoring.evidence")
    vector = VectorSerializer(source="step.vector", help_text="After this conversation.")
    drift = DriftSerializer(many=True, source="step.drift")
    scored_by = Choice(ScoreSource.values, source="source")
    estimated = serializers.SerializerMethodField(help_text="By a model, from its wording.")

    def get_estimated(self, entry: dict[str, Any]) -> bool:
        return bool(entry["source"] in (ScoreSource.ESTIMATED, ScoreSource.MODEL))


class ConversationSerializer(StepSerializer):
    session_id = serializers.CharField(source="conversation.session_id")
    title = Blankable(source="conversation.title", help_text="An imported conversation has one.")
    session_count = serializers.IntegerField()
    is_unread = serializers.BooleanField(
        source="conversation.is_unread",
        help_text="Its signals will be estimated in the background.",
    )
    created_at = serializers.DateTimeField(
        source="conversation.created_at", help_text="When it was saved or, if imported, began."
    )


class LayersSerializer(Input):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: note(help_text=f"Up to {size} tokens.") for name, size in BUDGETS.items()}


class LayersVersionSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    origin = Choice(Layers.Origin.values)
    model = Blankable(help_text="The language model that wrote lines of it.")
    created_at = serializers.DateTimeField()
    layers = LayersSerializer(source="texts")


class CourseSerializer(serializers.Serializer):
    """The present state of a relationship."""

    vector = VectorSerializer(source="course.vector")
    session_count = serializers.SerializerMethodField()
    drift = DriftSerializer(many=True, source="course.drift")
    resilience_type = Choice(
        list(RESILIENCE_TYPES), source="course.resilience_type", help_text="The latest tested kind."
    )

    def get_session_count(self, subject: Any) -> int:
        return len(subject.course.steps)


class CompanionshipSerializer(CourseSerializer):
    id = serializers.SerializerMethodField(help_text="Null until something is stored.")
    counterpart = serializers.CharField(source="relationship.counterpart")
    world = serializers.CharField(source="relationship.simulation.world.slug", allow_null=True)
    simulation = serializers.CharField(source="relationship.simulation.slug", allow_null=True)
    layers = LayersSerializer(source="layers.texts")
    guidance = serializers.SerializerMethodField()
    guidance_kind = Choice([kind.value for kind in Guidance], source="course.guidance")
    sessions_until_sleep = serializers.IntegerField(source="until_sleep")

    def get_id(self, companionship: Companionship) -> str | None:
        return str(companionship.relationship.pk) if companionship.relationship.created_at else None

    def get_guidance(self, companionship: Companionship) -> str:
        return guidance_text(companionship.course, companionship.language)


class PromptSerializer(serializers.Serializer):
    text = serializers.CharField()
    tokens = serializers.IntegerField()
