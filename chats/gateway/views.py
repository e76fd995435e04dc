"""The page that shows how to connect a chat client, and how its requests were understood."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from chats.gateway.layout import Kind
from chats.models import GatewayRequest
from core.pages import link_to, show, user_of
from worlds import access


@require_safe
def clients(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    rows = user.gateway_requests.filter(simulation__world__in=access.worlds_of(user))
    recent = rows.select_related("character", "simulation__world")
    context = {
        "address": link_to("/", request).rstrip("/"),
        "recent": [(each, list(_runs(each))) for each in recent],
    }
    return show(request, "chats/clients.html", context)


def _runs(request: GatewayRequest) -> Iterator[dict[str, Any]]:
    first = 1
    for kind, role, count in request.runs:
        places = f"{first}–{first + count - 1}" if count > 1 else str(first)
        yield {"places": places, "role": role or "–", "label": Kind(kind).label}
        first += count
