"""Counts requests by the minute. The counts are in the cache, so processes on Redis share them."""

import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from core import error_responses
from core.errors import Throttled

MINUTE = 60


def count(request: HttpRequest | Request, *, is_signing_in: bool) -> None:
    """Count a request against the limit of its account or, for a sign-in, of its IP address."""
    if is_signing_in:
        who, most = request.META.get("REMOTE_ADDR"), settings.SIGN_INS_PER_MINUTE
    else:
        who, most = request.user.pk, settings.REQUESTS_PER_MINUTE
    minute, second = divmod(int(time.time()), MINUTE)
    key = f"requests:{who}:{minute}"
    with suppress(ValueError):  # If the cache has lost the count, nobody is refused.
        if most and not cache.add(key, 1, 2 * MINUTE) and (cache.incr(key) or 0) > most:
            detail = _("More than %(most)d requests in a minute. Try again in %(wait)d seconds.")
            raise Throttled(detail % {"most": most, "wait": MINUTE - second}, MINUTE - second)


class ApiThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        count(request, is_signing_in=not request.user.is_authenticated)
        return True


class SignInThrottleMiddleware(MiddlewareMixin):
    """Keeps one address from trying name after name. django-axes only guards each name."""

    def process_view(self, request: HttpRequest, view: Any, *args: Any) -> HttpResponse | None:
        is_open_page = not getattr(view, "login_required", True) and not hasattr(view, "cls")
        try:
            if is_open_page and request.method == "POST":
                count(request, is_signing_in=True)
        except Throttled as refusal:
            return error_responses.respond(request, refusal)
        return None
