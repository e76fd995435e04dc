from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from core import limits
from core.errors import NotFound
from core.pages import confirm, posted, show, user_of
from core.stale_forms import Confirmation
from core.ui_language import in_sentence
from profiles import schema, services, suggestions, task_context
from profiles.forms import ProfileForm
from profiles.models import Profile, tag_of
from profiles.task_context import TaskType
from profiles.widgets import bars

FIELDS_ON_A_CARD = 5


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    """Show a card for each profile, and what the assistant sees for one type of task."""
    user = user_of(request)
    stored = {profile.kind: profile for profile in user.profiles.all()}
    cards = []
    for kind, label in Profile.Kind.choices:
        facts = schema.flattened(kind, stored[kind].content) if kind in stored else {}
        filled = [row for row in _rows(facts) if row[1]]
        rows, more = filled[:FIELDS_ON_A_CARD], len(filled[FIELDS_ON_A_CARD:])
        card = {"kind": kind, "label": label, "profile": stored.get(kind)}
        cards.append(card | {"rows": rows, "more": more})
    task = asked if (asked := request.GET.get("task")) in TaskType.values else TaskType.SCHEDULING
    blocks = task_context.task_context(task_context.facts_of(user), str(task))
    context = {
        "cards": cards,
        "suggestions": [(task_context.labels()[s.field], s) for s in suggestions.waiting(user)],
        "task": task,
        "tasks": TaskType.choices,
        "blocks": [
            (_("To decide what to do"), _rows(blocks["router"])),
            (_("To do it"), _rows(blocks["worker"])),
            (_("For every task"), _rows(blocks["always"])),
        ],
    }
    return show(request, "profiles/overview.html", context, partials=("briefing",))


@never_cache
def edit(request: HttpRequest, kind: str) -> HttpResponse:
    label = _label(kind)
    form = ProfileForm(user_of(request), kind, posted(request))
    if form.is_valid() and form.save():
        messages.success(request, _("Saved."))
        return redirect("profiles")
    return show(request, "profiles/profile.html", {"form": form, "heading": label, "kind": kind})


def delete(request: HttpRequest, kind: str) -> HttpResponse:
    user, label = user_of(request), _label(kind)
    tag = tag_of(services.profiles_of(user)[kind])
    if (form := Confirmation(posted(request), tag)).is_valid():
        services.delete_profile(user=user, kind=kind, expecting=services.Expectation([tag]))
        messages.success(request, _("Deleted."))
        return redirect("profiles")
    question, back = _("Delete your %s?") % in_sentence(label), reverse("profile", args=[kind])
    return confirm(request, form, question, _("The assistant will no longer know any of it."), back)


@require_POST
def decide(request: HttpRequest, suggestion_id: int) -> HttpResponse:
    accept = "accept" in request.POST
    suggestions.decide(user=user_of(request), suggestion_id=suggestion_id, accept=accept)
    messages.success(request, _("Added to your profile.") if accept else _("Rejected."))
    return redirect("profiles")


@require_safe
def hours_bar(request: HttpRequest) -> HttpResponse:
    day = {"bars": bars(request.GET.get("typed", "")[: limits.NAME])}
    return show(request, "profiles/week.html#bar", {"day": day})


def _label(kind: str) -> str:
    if kind not in Profile.Kind.values:
        raise NotFound
    return str(Profile.Kind(kind).label)


def _rows(facts: dict[str, Any]) -> list[tuple[str, list[str]]]:
    labels = task_context.labels()
    return [(labels[name], lines) for name, lines in dict(task_context.readable(facts)).items()]
