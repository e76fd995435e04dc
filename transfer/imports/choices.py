"""Validates what a user may decide in the preview, for the page, the API and the command."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from core import limits
from core.api.errors import invalid
from core.api.fields import BoundedList, Choice, Input
from transfer.importers.files import mapping
from transfer.manuscript import Format

MOST_SCENES = 10_000  # One correction may name this many scenes.


def _name(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=limits.NAME, **options)


def _names(**options: Any) -> BoundedList:
    return BoundedList(child=_name(), max_length=limits.NODES_PER_LIST, **options)


class PresenceSerializer(Input):
    present = _names()
    told_by = _name(required=False, allow_blank=True, help_text="The others only hear of it.")


class ChoicesSerializer(Input):
    world = _name(
        required=False, allow_blank=True, help_text="Its slug. It is made if there is none."
    )
    title = _name(required=False, allow_blank=True, help_text="The name of a world that is made.")
    simulation = serializers.CharField(max_length=limits.SLUG, required=False)
    format = Choice(
        [Format.PROSE.value, Format.PLAY.value, Format.CSV.value], required=False, allow_blank=True
    )
    hidden = serializers.BooleanField(required=False, help_text="A chat's hidden lines are story.")
    dates = serializers.BooleanField(required=False, help_text="A chat's dates are story time.")
    passing = serializers.BooleanField(
        required=False, help_text="Narration that says time has passed moves the clock."
    )
    names = serializers.DictField(
        child=_name(allow_blank=True),
        required=False,
        help_text="For a name of the file or of a rename, the new one. Empty leaves it out.",
    )
    add = _names(required=False, help_text="Characters that were not suggested.")
    character = _name(required=False, allow_blank=True, help_text="Who {{char}} is in a lorebook.")
    narrator = _name(required=False, allow_blank=True, help_text="Who “I” is.")
    scenes = serializers.DictField(
        child=PresenceSerializer(),
        required=False,
        help_text="By the number of its first entry. Any other number begins a new scene there.",
    )

    def to_internal_value(self, data: Any) -> Any:
        for key, limit in (("names", limits.NODES_PER_LIST), ("scenes", MOST_SCENES)):
            if isinstance(data, Mapping) and len(mapping(data.get(key))) > limit:
                raise serializers.ValidationError({key: [_("Send at most %d.") % limit]})
        return super().to_internal_value(data)

    def validate_names(self, names: dict[str, str]) -> dict[str, str]:
        _names().run_validation(list(names))
        return names

    def validate_scenes(self, scenes: dict[str, Any]) -> dict[str, Any]:
        if not all(k.isascii() and k.isdecimal() and len(k) < 9 for k in scenes):
            detail = _("Name each scene by the number of its first entry.")
            raise serializers.ValidationError(detail)
        return scenes


def validate_choices(given: Any) -> dict[str, Any]:
    shape = ChoicesSerializer(data=given)
    try:
        shape.is_valid(raise_exception=True)
    except serializers.ValidationError as error:
        raise invalid(error) from error
    return dict(shape.validated_data)
