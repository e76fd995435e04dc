from collections.abc import Iterator
from typing import Any

from django.http import Http404
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from core.error_responses import as_json
from core.errors import Invalid, NotFound, Refusal


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    """Give every error the same shape, whether a service or DRF raised it."""
    if isinstance(error, exceptions.ValidationError):
        error = invalid(error)
    elif isinstance(error, Http404):
        error = NotFound()
    if isinstance(error, Refusal):
        return Response(as_json(error), status=error.status, headers=error.headers)
    response = exception_handler(error, context)
    if response is not None and isinstance(error, exceptions.APIException):
        response.data = as_json(Refusal(str(error.detail), code=error.default_code))
    return response


def invalid(error: exceptions.ValidationError) -> Invalid:
    fields: dict[str, list[str]] = {}
    found = list(_flatten(error.detail))
    for path, text in found:
        fields.setdefault(".".join(path) or "request", []).append(str(text))
    refusal = Invalid.of(fields)
    # DRF's own codes are not part of this API; those that a Choice was given are.
    codes = (getattr(text, "code", "") for _path, text in found)
    refusal.code = next((code for code in codes if code.startswith("unknown_")), refusal.code)
    return refusal


def _flatten(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            is_field = key != api_settings.NON_FIELD_ERRORS_KEY
            yield from _flatten(inner, (*path, str(key)) if is_field else path)
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flatten(inner, path)
    else:
        yield path, detail
