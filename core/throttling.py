"""Counts requests by the minute. The counts are in the cache, so processes on Redis share them."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from core import error_responses
from core.errors import Throttled

MINUTE = 60


def count(request: HttpRequest | Request, *, is_signing_in: bool) -> None:
    """An account has one allowance. Whoever is signing in has a small one, by address."""
    if is_signing_in:
        who, most = request.META.get("REMOTE_ADDR"), settings.SIGN_INS_PER_MINUTE
    else:
        who, most = request.user.pk, settings.REQUESTS_PER_MINUTE
    minute, second = divmod(int(time.time()), MINUTE)
    key = f"requests:{who}:{minute}"
    with suppress(ValueError):  # the cache has lost the count, which refuses nobody
        if most and not cache.add(key, 1, 2 * MINUTE) and (cache.incr(key) or 0) > most:
            detail = _("More than %(most)d requests in a minute. Try again in %(wait)d seconds.")
            raise Throttled(detail % {"most": most, "wait": MINUTE - second}, MINUTE - second)


class ApiThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        count(request, is_signing_in=not request.user.is_authenticated)
        return True


class SignInThrottleMiddleware:
    """django-axes guards each name. This keeps one address from trying name after name."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: Any, *args: Any) -> HttpResponse | None:
        is_open_page = not getattr(view, "login_required", True) and not hasattr(view, "cls")
        try:
            if is_open_page and request.method == "POST":
                count(request, is_signing_in=True)
        except Throttled as refusal:
            return error_responses.respond(request, refusal)
        return None
