from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers

from core import limits
from core.api import idempotency
from core.api.base import Endpoint

IDEMPOTENCY_KEY = OpenApiParameter(
    idempotency.HEADER,
    {"type": "string", "minLength": 1, "maxLength": limits.IDEMPOTENCY_KEY},
    OpenApiParameter.HEADER,
    description="For a day, the same request with this key gets the first answer again.",
)


class ErrorSerializer(serializers.Serializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        # They are declared here because a serializer already has an attribute named `fields`.
        return {
            "code": serializers.CharField(help_text="Stable, for programs."),
            "detail": serializers.CharField(help_text="A sentence, for people."),
            "fields": serializers.DictField(
                child=serializers.ListField(child=serializers.CharField()),
                help_text="What is wrong with each field. In a batch, `3.body` is the fourth body.",
            ),
        }


class Schema(AutoSchema):
    """Adds the error shape, and the query parameters that all of a view's methods share."""

    def get_override_parameters(self) -> list[Any]:
        shared = list(getattr(self.view, "shared_parameters", []))
        is_keyed = isinstance(self.view, Endpoint) and self.view.honours_keys()
        return [*shared, IDEMPOTENCY_KEY] if is_keyed and self.method == "POST" else shared

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            refusal = OpenApiResponse(ErrorSerializer, "The request was refused.")
            operation["responses"]["4XX"] = self._get_response_for_code(refusal, "4XX")
        return operation


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "core.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
