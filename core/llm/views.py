"""The operator's page for connecting a model, testing it and seeing its usage."""

from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from core import limits
from core.forms import refusals_shown_in
from core.llm import connection, trial
from core.models import ModelCall
from core.pages import administrators_page, posted, show, user_of

DAYS_SHOWN, FAILURES_SHOWN = 30, 10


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
    context_tokens = forms.IntegerField(
        label=_("Context size"),
        required=False,
        min_value=limits.LEAST_MODEL_CONTEXT,
        max_value=10 * limits.CONTEXT_TOKENS,
        initial=limits.MODEL_CONTEXT,
        help_text=_("In tokens, as the server is set up. With more, a chat reaches further back."),
    )


@sensitive_post_parameters("key")
@administrators_page
def model_settings(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if "disconnect" in request.POST:
        connection.connect(None)
        return redirect("llm")
    current, tried = connection.current(), None
    given = None if "test" in request.POST else posted(request)
    shown = ("url", "model", "context_tokens")
    initial = {name: getattr(current, name) for name in shown} if current else {}
    form = ServerForm(given, initial=initial)
    if current and "test" in request.POST:
        tried = trial.run(current, user)
    elif form.is_valid():
        with refusals_shown_in(form):
            connection.connect(current := connection.checked(**form.cleaned_data))
            messages.success(request, _("Saved."))
            tried = trial.run(current, user)
    if current and current.is_key_lost:
        tried = trial.Trial(failures=[connection.lost_key_advice()])
    context = {
        "form": form,
        "model": current and current.model,
        "is_set_elsewhere": bool(settings.LLM_URL),
        "trial": tried,
        "failures": _latest_failures(),
        "usage": _usage(),
        "days": DAYS_SHOWN,
    }
    return show(request, "core/llm.html", context)


def _recent_calls() -> QuerySet[ModelCall]:
    return ModelCall.objects.filter(created_at__gte=timezone.now() - timedelta(days=DAYS_SHOWN))


def _latest_failures() -> Any:
    reasons = _recent_calls().exclude(reason="").values("reason")
    return reasons.annotate(calls=Count("pk"), latest=Max("created_at")).order_by("-latest")[
        :FAILURES_SHOWN
    ]


def _usage() -> Any:
    totals = (
        _recent_calls()
        .values("user__username", "model")
        .annotate(
            calls=Count("pk"),
            failed=Count("pk", filter=~Q(failure="")),
            sent=Sum("prompt_tokens"),
            received=Sum("completion_tokens"),
        )
    )
    return totals.order_by("-sent")
