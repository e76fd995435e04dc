"""The serializer fields that every app shares."""

import math
from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from core import limits


class Input(serializers.Serializer):
    """Refuses unknown keys: a misspelt `witnesses` must not let a whole scene hear a whisper."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [k for k in data if k not in self.fields]):
            message = _("Unknown field. Known fields: %s.") % ", ".join(self.fields)
            names = [key[: limits.NAME].encode(errors="replace").decode() for key in unknown[:10]]
            raise serializers.ValidationError({name: [message] for name in names})
        return super().to_internal_value(data)


class BoundedList(serializers.ListField):
    """Checks the length first, so that a huge list is refused without being read."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)

    def run_child_validation(self, data: Any) -> list[Any]:
        """Stop after a few wrong items, as each error takes far more memory than its item."""
        valid: list[Any] = []
        errors: dict[Any, Any] = {}
        for position, item in enumerate(data):
            try:
                valid.append(self.child.run_validation(item))
            except serializers.ValidationError as error:
                errors[position] = error.detail
                if len(errors) == limits.ERRORS_PER_LIST:
                    break
        if errors:
            raise serializers.ValidationError(errors)
        return valid


class BoundedDict(serializers.DictField):
    """A dictionary whose keys are names that a user chooses."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if isinstance(data, Mapping):
            try:
                words().run_validation(list(data))
            except serializers.ValidationError as error:
                bounds = {"count": limits.WORDS_PER_LIST, "length": limits.TAG}
                detail = _("Use at most %(count)d names, each of 1 to %(length)d characters.")
                raise serializers.ValidationError(detail % bounds) from error
        return super().to_internal_value(data)


class Choice(serializers.ChoiceField):
    def __init__(self, choices: Any, *, code: str = "invalid", **options: Any) -> None:
        self.code = code
        super().__init__(choices, **options)

    def to_internal_value(self, data: Any) -> Any:
        # DRF would quote the value, which can be huge, and would not say what is allowed.
        is_allowed_blank = self.allow_blank and data == ""
        if not (is_allowed_blank or (isinstance(data, str) and data in self.choices)):
            detail = _("Use one of: %s.") % ", ".join(self.choices)
            raise serializers.ValidationError(detail, self.code)
        return data


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or math.isnan(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


class Fraction(Number):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"min_value": 0, "max_value": 1, "required": False, **options})


def words(length: int = limits.TAG, **options: Any) -> BoundedList:
    child = serializers.CharField(max_length=length)
    options = {"required": False, **options}
    return BoundedList(child=child, max_length=limits.WORDS_PER_LIST, **options)


def note(**options: Any) -> serializers.CharField:
    options = {"required": False, "allow_blank": True, **options}
    return serializers.CharField(max_length=limits.NOTE, **options)
