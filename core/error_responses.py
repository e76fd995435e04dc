"""Renders a refusal as JSON under /api, in OpenAI's format under /v1, and elsewhere as a page."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from core import health, outages
from core.errors import DiskFull, Forbidden, NotFound, Refusal, Throttled

OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def as_json(refusal: Refusal) -> dict[str, Any]:
    named = "; ".join(f"{field}: {' '.join(texts)}" for field, texts in refusal.fields.items())
    return {"code": refusal.code, "detail": named or refusal.detail, "fields": refusal.fields}


def as_openai(status: int, refusal: dict[str, Any]) -> dict[str, Any]:
    kind = OPENAI_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    field = next(iter(refusal["fields"]), None)
    error = {"message": refusal["detail"], "type": kind, "param": field, "code": refusal["code"]}
    return {"error": error}


def respond(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if isinstance(refusal, DiskFull):
        health.note_full_disk()
    response = _render(request, refusal)
    for name, value in refusal.headers.items():
        response[name] = value
    return response


@contextmanager
def outages_as_refusals() -> Iterator[None]:
    """Let a streamed response report an outage, which the handler of 500s is too late for."""
    try:
        yield
    except Exception as error:
        if (outage := outages.refusal_for(error)) is None:
            raise
        if isinstance(outage, DiskFull):
            health.note_full_disk()
        raise outage from error


def _render(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if request.path.startswith(("/api/", "/mcp")):
        return JsonResponse(as_json(refusal), status=refusal.status)
    if request.path.startswith("/v1/"):
        return JsonResponse(as_openai(refusal.status, as_json(refusal)), status=refusal.status)
    if request.headers.get("HX-Request"):
        # The page stays as it is, with whatever was typed, and shows the reason on top.
        toast = render_to_string("core/toasts.html", {"refusal": refusal, "is_partial": True})
        headers = {"HX-Reswap": "none", "HX-Push-Url": "false"}
        return HttpResponse(toast, status=refusal.status, headers=headers)
    # It is rendered without the request, so that it works when the database is at fault.
    page = render_to_string("core/refusal.html", {"refusal": refusal})
    return HttpResponse(page, status=refusal.status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, Refusal(_("The request could not be read."), code="bad_request"))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, Forbidden(_("You do not have permission to do this.")))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = _("This form has expired. Copy what you wrote, reload the page and send it again.")
    return respond(request, Forbidden(detail, code="csrf"))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, NotFound())


def server_error(request: HttpRequest) -> HttpResponse:
    if outage := outages.refusal_for(sys.exception()):
        return respond(request, outage)
    fault = Refusal(_("Something went wrong. The server's log has details."), code="server_error")
    fault.status = 500
    return respond(request, fault)


def locked_out(request: HttpRequest, *args: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    detail = _("Too many wrong passwords. Try again in %(minutes)d minutes.")
    return respond(request, Throttled(detail % {"minutes": seconds // 60}, seconds))
