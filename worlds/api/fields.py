"""These serializer fields read their values in terms of the world being visited."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core import limits
from core.api.fields import BoundedList
from core.errors import Invalid
from worlds import date_formats, dates
from worlds.calendar import GREGORIAN, ImpossibleTime, UnreadableTime
from worlds.models import Node

REFERENCE = serializers.CharField(max_length=limits.NAME)


@extend_schema_field({"type": "string", "examples": ["@mira"]})
class NodeRef(serializers.Field):
    """Accepts a node's `@slug`, slug, title or alias, and returns its `@slug`."""

    def __init__(self, *kinds: str, **options: Any) -> None:
        self.kinds = kinds
        super().__init__(**options)

    def to_internal_value(self, data: Any) -> Node:
        reference = REFERENCE.run_validation(data)
        try:
            node: Node = self.context["visit"].directory.resolve(reference, *self.kinds)
        except Invalid as refusal:
            raise serializers.ValidationError(refusal.detail) from refusal
        return node

    def to_representation(self, value: Node) -> str:
        return value.handle


class NodeRefs(BoundedList):
    def __init__(self, *kinds: str, **options: Any) -> None:
        super().__init__(child=NodeRef(*kinds), max_length=limits.NODES_PER_LIST, **options)

    def to_representation(self, value: Any) -> list[Any]:
        return super().to_representation(value.all() if hasattr(value, "all") else value)


@extend_schema_field({"type": "string", "examples": ["1203-05-07T14:00:00Z"]})
class StoryTime(serializers.Field):
    """A time in ISO 8601 with the world's months. Years before 0 and after 9999 have a sign."""

    def to_internal_value(self, data: Any) -> int:
        visit, text = self.context["visit"], str(data)[: limits.NAME]
        calendar = visit.world.calendar
        try:
            if calendar is GREGORIAN:
                return GREGORIAN.parse(text)
            return date_formats.read_date(text, calendar, visit.simulation.present)
        except ImpossibleTime as error:
            raise serializers.ValidationError(dates.explain(error)) from error
        except UnreadableTime as error:
            detail = _("Write the time in ISO 8601, such as 1203-05-07T14:00:00Z.")
            raise serializers.ValidationError(detail + dates.months_hint(calendar)) from error

    def to_representation(self, value: int) -> str:
        return str(self.context["visit"].world.calendar.format(value))


@extend_schema_field(OpenApiTypes.STR)
class Blankable(serializers.CharField):
    """A text whose empty value is stored as an empty string and returned as null."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, allow_blank=True, **options)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data) or ""

    def to_representation(self, value: str) -> Any:
        return value or None
