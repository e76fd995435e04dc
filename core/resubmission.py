"""Makes every form act once. A form that is submitted again gets its first response.

Django masks the CSRF token anew for each page that it renders. So the token, the address and the
values together tell a repeat from a second, deliberate use of the form.
"""

import json
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from core import error_responses, idempotency
from core.errors import Conflict
from core.models import IdempotencyRecord

TIMEOUT = timedelta(minutes=2)  # A repeat waits this long for the first submission to end.
POLL_SECONDS = 0.05


View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def repeatable(view: View) -> View:
    """Mark a view that only sets a state, and so may act again after the browser's Back."""
    view.is_repeatable = True  # type: ignore[attr-defined]
    return view


class ResubmissionMiddleware(MiddlewareMixin):
    """Replays responses. It comes before the session middleware, so it replays the cookies too."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if first := getattr(request, "first_submission", None):
            record, submission = first
            with suppress(DatabaseError):  # The user must still get the view's response.
                _store(record, submission, request, response)
        return response

    def process_view(self, request: HttpRequest, view: Any, *args: Any) -> HttpResponse | None:
        is_exempt = getattr(view, "csrf_exempt", False) or getattr(view, "is_repeatable", False)
        if request.method != "POST" or is_exempt:
            return None
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return None
        files = [(file.name, file.size) for _name, some in request.FILES.lists() for file in some]
        submission = [request.path, list(request.POST.lists()), files]
        digest = idempotency.digest_for(*submission)
        while True:
            record, is_new = IdempotencyRecord.objects.get_or_create(digest=digest)
            if is_new:
                request.first_submission = record, submission  # type: ignore[attr-defined]
                return None
            if record.status or timezone.now() - record.created_at > TIMEOUT:
                return _replay(record, submission, request)
            time.sleep(POLL_SECONDS)


def _store(record: IdempotencyRecord, submission: Any, request: HttpRequest, response: Any) -> None:
    """Store the response. A form that was refused has done nothing, and may be sent again."""
    row = IdempotencyRecord.objects.filter(pk=record.pk)
    if response.status_code >= 400:
        row.delete()
        return
    if response.streaming:
        response = HttpResponseRedirect(response.get("Content-Location", request.path))
    new_session = response.cookies.get(settings.SESSION_COOKIE_NAME)
    answer = {
        "content": response.text,
        "headers": dict(response.headers),
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "sessions": [_session_of(request), new_session.value if new_session else None],
    }
    packed = zlib.compress(json.dumps(answer).encode())
    sealed = idempotency.cipher_for(*submission).encrypt(packed)
    row.update(status=response.status_code, sealed=sealed)


def _replay(record: IdempotencyRecord, submission: Any, request: HttpRequest) -> HttpResponse:
    if record.status:
        opened = idempotency.cipher_for(*submission).decrypt(bytes(record.sealed))
        answer = json.loads(zlib.decompress(opened))
        if _session_of(request) in answer["sessions"]:  # The browser's next user must not get it.
            given = {"status": record.status, "headers": answer["headers"]}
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
