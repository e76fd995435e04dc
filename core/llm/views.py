"""The operator's page for connecting a model, testing it and seeing its usage."""

from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from core import limits
from core.errors import Unavailable
from core.forms import refusals_shown_in
from core.llm import client, connection
from core.llm.connection import Connection
from core.models import ModelCall, User
from core.pages import administrators_page, posted, show, user_of

DAYS_SHOWN = 30


class ServerForm(forms.Form):
    url = forms.CharField(
        label=_("Address"),
        max_length=limits.STATEMENT,
        help_text=_("For Ollama on this machine: http://localhost:11434/v1"),
    )
    model = forms.CharField(label=_("Model"), max_length=limits.NAME)
    key = forms.CharField(
        label=_("Key"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("It is never shown again. Left empty, it stays for the same server."),
    )


@sensitive_post_parameters("key")
@administrators_page
def model_settings(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if "disconnect" in request.POST:
        connection.connect(None)
        return redirect("llm")
    current, trial = connection.current(), None
    given = None if "test" in request.POST else posted(request)
    initial = {"url": current.url, "model": current.model} if current else {}
    form = ServerForm(given, initial=initial)
    if current and "test" in request.POST:
        trial = _test_connection(current, user)
    elif form.is_valid():
        with refusals_shown_in(form):
            connection.connect(current := connection.checked(**form.cleaned_data))
            messages.success(request, _("Saved."))
            trial = _test_connection(current, user)
    if current and current.is_key_lost:
        trial = {"failure": connection.lost_key_advice()}
    context = {
        "form": form,
        "model": current and current.model,
        "is_set_elsewhere": bool(settings.LLM_URL),
        "trial": trial,
        "usage": _usage(),
        "days": DAYS_SHOWN,
    }
    return show(request, "core/llm.html", context)


def _test_connection(server: Connection, user: User) -> dict[str, str]:
    asked = [{"role": "user", "content": "Say hello."}]
    try:
        reply = client.complete(asked, purpose="test", user=user, max_tokens=400, connection=server)
    except Unavailable as failure:
        return {"failure": failure.detail}
    return {"reply": reply}


def _usage() -> Any:
    calls = ModelCall.objects.filter(created_at__gte=timezone.now() - timedelta(days=DAYS_SHOWN))
    totals = calls.values("user__username", "model").annotate(
        calls=Count("pk"),
        failed=Count("pk", filter=~Q(failure="")),
        sent=Sum("prompt_tokens"),
        received=Sum("completion_tokens"),
    )
    return totals.order_by("-sent")
