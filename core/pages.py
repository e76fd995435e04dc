"""The helpers that the pages of every app share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext

from analysis.encoders.progress import running as running_downloads
from core import embedder
from core.errors import Forbidden
from core.models import User


def user_of(request: HttpRequest) -> User:
    """Return the logged-in user. The login middleware lets no anonymous one through."""
    return cast(User, request.user)


def posted(request: HttpRequest) -> Any:
    """Return the data to bind a form to. An empty POST is still a submission."""
    return request.POST if request.method == "POST" else None


def paged(request: HttpRequest, rows: Any, size: int) -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get("page"))


def show(
    request: HttpRequest, template: str, context: dict[str, Any], *, partials: tuple[str, ...] = ()
) -> HttpResponse:
    """Render a page, or only the partial that htmx asks for by its target's id."""
    target = request.headers.get("HX-Target")
    template = f"{template}#{target}" if target in partials else template
    rejected = any(isinstance(value, BaseForm) and value.errors for value in context.values())
    context = {**context, "is_partial": "#" in template}
    response = render(request, template, context, status=400 if rejected else 200)
    patch_vary_headers(response, ["HX-Target"])
    return response


def site(request: HttpRequest) -> dict[str, Any]:
    """Return the template context for the frame around every page."""
    if not request.user.is_authenticated:
        return {}
    unread = user_of(request).notifications.filter(is_read=False)
    return {
        "unread": SimpleLazyObject(unread.count),
        "model_downloads": running_downloads(),
        "model_troubles": embedder.troubles(),
    }


def confirm(
    request: HttpRequest, form: BaseForm, question: str, consequence: str, back: str
) -> HttpResponse:
    """Ask before deleting. The answer is a POST to the same address."""
    texts = {"heading": question, "intro": consequence, "action": gettext("Delete")}
    context = {**texts, "form": form, "back": back, "destructive": True}
    return show(request, "core/form_page.html", context)


def errors_as_messages(request: HttpRequest, form: BaseForm) -> None:
    """Show a form's errors as messages, for a page that is rendered without that form."""
    for texts in form.errors.values():
        messages.error(request, " ".join(map(str, texts)))


def link_to(path: str, request: HttpRequest | None = None) -> str:
    """Return an absolute URL to pass on. The public host is preferred to that of the request."""
    if request and not settings.PUBLIC_URL:
        return request.build_absolute_uri(path)
    return f"{settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{path}"


def administrators_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, **path: Any) -> HttpResponse:
        if not user_of(request).is_superuser:
            raise Forbidden(gettext("This page is for administrators."))
        return view(request, **path)

    return guarded
