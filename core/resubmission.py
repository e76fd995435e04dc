"""Makes every form act once. One that is sent again gets the answer of its first sending.

Django masks the CSRF token anew for each page that it renders. So the token, the address and the
values together tell a repeat from a second, deliberate use of the form.
"""

import json
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.translation import gettext as _

from core import error_responses, idempotency
from core.errors import Conflict
from core.models import IdempotencyRecord

PATIENCE = timedelta(minutes=2)  # for the first sending to end
POLL_SECONDS = 0.05


View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def repeatable(view: View) -> View:
    """Mark a view that only sets a state, and so may act again after the browser's Back."""
    view.is_repeatable = True  # type: ignore[attr-defined]
    return view


class Claim(NamedTuple):
    receipt: IdempotencyRecord
    submission: list[Any]


class ResubmissionMiddleware:
    """It stands outside the session's middleware, so that a repeat gets the cookies too."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if claim := getattr(request, "form_claim", None):
            with suppress(DatabaseError):  # the user must still get the view's answer
                _record(claim, request, response)
        return response

    def process_view(self, request: HttpRequest, view: Any, *args: Any) -> HttpResponse | None:
        is_exempt = getattr(view, "csrf_exempt", False) or getattr(view, "is_repeatable", False)
        if request.method != "POST" or is_exempt:
            return None
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return None
        files = [(file.name, file.size) for _name, some in request.FILES.lists() for file in some]
        submission = [request.path, list(request.POST.lists()), files]
        while True:
            receipt, is_new = IdempotencyRecord.objects.get_or_create(
                digest=idempotency.name_for(*submission)
            )
            if is_new:
                request.form_claim = Claim(receipt, submission)  # type: ignore[attr-defined]
                return None
            if receipt.status or timezone.now() - receipt.created_at > PATIENCE:
                return _replay(Claim(receipt, submission), request)
            time.sleep(POLL_SECONDS)


def _record(claim: Claim, request: HttpRequest, response: HttpResponseBase) -> None:
    """Keep the answer. A form that was refused has done nothing, and may be sent again."""
    row = IdempotencyRecord.objects.filter(pk=claim.receipt.pk)
    if response.status_code >= 400:
        row.delete()
        return
    if response.streaming:
        response = HttpResponseRedirect(response.get("Content-Location", request.path))
    begun = response.cookies.get(settings.SESSION_COOKIE_NAME)
    answer = {
        "content": response.text,  # type: ignore[attr-defined]
        "headers": dict(response.headers),
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "sessions": [_session_of(request), begun.value if begun else None],
    }
    packed = zlib.compress(json.dumps(answer).encode())
    sealed = idempotency.seal_for(*claim.submission).encrypt(packed)
    row.update(status=response.status_code, sealed=sealed)


def _replay(claim: Claim, request: HttpRequest) -> HttpResponse:
    if claim.receipt.status:
        opened = idempotency.seal_for(*claim.submission).decrypt(bytes(claim.receipt.sealed))
        answer = json.loads(zlib.decompress(opened))
        if _session_of(request) in answer["sessions"]:  # and not the browser's next user
            given = {"status": claim.receipt.status, "headers": answer["headers"]}
            if location := answer["headers"].get("Location"):
                response: HttpResponse = HttpResponseRedirect(location, **given)
            else:
                response = HttpResponse(answer["content"], **given)
            for cookie in answer["cookies"]:
                response.cookies.load(cookie)
            return response
    detail = _("This form has been sent already. Reload the page to see what came of it.")
    return error_responses.respond(request, Conflict(detail, code="already_sent"))


def _session_of(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
