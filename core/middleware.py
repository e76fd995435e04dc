import io

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from core import error_responses, limits
from core.errors import DiskFull, Forbidden, Refusal, RequestTooLarge


class LostBody(io.BytesIO):
    """The server passes this in place of a request's body that the disk had no room for."""


class RefusalMiddleware(MiddlewareMixin):
    """Turns away requests that no view should see, and shows the refusals that views raise."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        refusal = _early_refusal(request)
        return error_responses.respond(request, refusal) if refusal else None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        is_htmx_redirect = response.status_code == 302 and "HX-Request" in request.headers
        if is_htmx_redirect and not request.user.is_authenticated:
            # Redirecting would put the login page inside a panel, and reloading would lose a draft.
            detail = _("You have been logged out. Log in again in another tab, then retry.")
            return error_responses.respond(request, Forbidden(detail))
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return error_responses.respond(request, error) if isinstance(error, Refusal) else None


def _early_refusal(request: HttpRequest) -> Refusal | None:
    length = request.META.get("CONTENT_LENGTH") or ""
    is_upload = request.path in settings.UPLOAD_PATHS
    most = limits.UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if length.isdecimal() and int(length) > most:
        return RequestTooLarge(most)
    if isinstance(request.META.get("wsgi.input"), LostBody):
        return DiskFull()
    if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
        return Refusal(_("An address cannot contain null characters."), code="bad_request")
    return None
