from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core import limits
from core.api.fields import BoundedDict, Choice, Input, Number, note, words
from memories.api.base import MomentQuery
from memories.api.outputs import texts
from skills import levels
from skills.checks import Check
from skills.effects import read_effect
from skills.models import LONGEST_TRAINING, Condition, Skill
from skills.services.practice import MOST_PROGRESS, USUAL_PROGRESS
from skills.triggers import read_trigger
from worlds.api.fields import Blankable, NodeRef, StoryTime

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


@extend_schema_field({"type": ["string", "number", "boolean"]})
class Scalar(serializers.Field):
    """Accepts a number, a boolean or a short text, and keeps its type."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, bool):
            return data
        text = serializers.CharField(max_length=limits.TAG).run_validation(data)
        return text if isinstance(data, str) else data

    def to_representation(self, value: Any) -> Any:
        return value


class SkillSerializer(Input):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(max_length=limits.TAG)
    category = Choice(Skill.Category.values, allow_blank=True, **OPTIONAL)
    level = serializers.IntegerField(
        min_value=1, max_value=levels.TOP, help_text="Null while it is being learned.", **OPTIONAL
    )
    level_text = serializers.CharField(
        max_length=limits.TAG,
        required=False,
        help_text="In the world's language. Sent without `level`, it sets its rank's lowest.",
    )
    rank = Choice(list(levels.LOWEST_LEVEL), read_only=True)
    subskills = BoundedDict(child=Scalar(), required=False, help_text="Each a level or a rank.")
    learned_from = NodeRef(**OPTIONAL)
    learned_at = NodeRef(**OPTIONAL)
    training_years = Number(min_value=0, max_value=LONGEST_TRAINING, **OPTIONAL)
    last_used = StoryTime(**OPTIONAL)
    conditions = BoundedDict(
        source="modifiers",
        child=serializers.IntegerField(min_value=-levels.TOP, max_value=levels.TOP),
        required=False,
        help_text="For each state or trigger, what it adds to the level.",
    )
    cues = words(help_text="Words that show it in use, besides its name.")
    progress = serializers.IntegerField(min_value=0, max_value=levels.FULL - 1, required=False)
    teacher = NodeRef(**OPTIONAL)
    started = StoryTime(**OPTIONAL)
    blocked_by = Blankable(max_length=limits.STATEMENT, required=False)
    next_milestone = Blankable(max_length=limits.STATEMENT, required=False)

    def validate_category(self, value: str | None) -> str:
        return value or ""

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # An edit that sets the level ignores the text, which is the old rank sent back.
        if (text := attrs.pop("level_text", None)) and not (self.partial and "level" in attrs):
            if (level := levels.read_level(text)) is None and attrs.get("level", True):
                raise serializers.ValidationError({"level_text": _("This is no rank.")})
            if levels.rank(attrs.setdefault("level", level)) != levels.rank(level):
                raise serializers.ValidationError({"level_text": _("The level has another rank.")})
        return attrs

    def to_representation(self, instance: Skill) -> dict[str, Any]:
        return super().to_representation(instance) | {"category": instance.category or None}


class TrainSerializer(Input):
    progress = serializers.IntegerField(
        min_value=0, max_value=MOST_PROGRESS, default=USUAL_PROGRESS, help_text="An increment."
    )
    experience_gained = note(help_text="It goes into the memory of this training.")
    teacher = NodeRef(**OPTIONAL)


class OutcomeSerializer(serializers.Serializer):
    graduated = serializers.BooleanField(help_text="It has just become a primary skill.")
    levels_gained = serializers.IntegerField()
    memory_id = serializers.UUIDField(source="memory.pk")


class TrainedSerializer(SkillSerializer, OutcomeSerializer):
    pass


class ShiftSerializer(serializers.Serializer):
    skill = serializers.CharField(source="target")
    amount = serializers.IntegerField()


class ConditionSerializer(Input):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(max_length=limits.TAG)
    trigger = serializers.CharField(max_length=limits.STATEMENT)
    effect = serializers.CharField(max_length=limits.STATEMENT)
    computed = serializers.BooleanField(
        source="is_computed", read_only=True, help_text="False if it is only a note."
    )
    not_computed = serializers.SerializerMethodField(help_text="Which part could not be read.")
    modifiers = serializers.SerializerMethodField()

    def get_not_computed(self, row: Condition) -> list[str]:
        parts = {"trigger": read_trigger(row.trigger), "effect": read_effect(row.effect)}
        return [name for name, parsed in parts.items() if parsed is None]

    @extend_schema_field(ShiftSerializer(many=True))
    def get_modifiers(self, condition: Condition) -> Any:
        return ShiftSerializer(read_effect(condition.effect) or (), many=True).data


class AbilitiesSerializer(serializers.Serializer):
    primary = SkillSerializer(many=True)
    learning = SkillSerializer(many=True)
    conditions = ConditionSerializer(many=True)
    total_skill_points = serializers.IntegerField()


class CheckAskSerializer(Input, MomentQuery):
    states = words(help_text="Default: the character's current states.")
    facts = BoundedDict(child=Scalar(), required=False, help_text='Such as {"height": 12}.')
    record = serializers.BooleanField(default=False, help_text="Counts as a use. Takes an editor.")
    note = note(help_text="With `record`, it becomes a memory of this use.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("note") and not attrs["record"]:
            raise serializers.ValidationError({"note": _("A note needs `record`.")})
        return attrs


class ModifierSerializer(serializers.Serializer):
    name = serializers.CharField(source="source")
    kind = Choice(["skill", "condition"], help_text="The skill's own, or a named condition's.")
    trigger = serializers.CharField()
    amount = serializers.IntegerField()


class CheckSerializer(serializers.Serializer):
    skill = serializers.CharField(source="check.name")
    level = serializers.IntegerField(source="check.level")
    effective_level = serializers.IntegerField(source="check.effective_level")
    effective_level_text = serializers.SerializerMethodField()
    modifiers = ModifierSerializer(many=True, source="check.modifiers")
    missing_facts = texts(source="check.missing_facts", help_text="A trigger needs these.")
    not_computed = texts(source="check.not_computed", help_text="Notes that may bear on it.")
    recorded = serializers.BooleanField()
    memory_id = serializers.UUIDField(source="memory.pk", allow_null=True)

    def get_effective_level_text(self, result: dict[str, Check]) -> str:
        code = self.context["visit"].world.language
        return levels.level_text(result["check"].effective_level, code)
