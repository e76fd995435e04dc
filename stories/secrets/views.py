"""Views for the grid of secrets, for one secret, and for the map of one memory."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from core import limits
from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import confirm, posted, show
from core.resubmission import repeatable
from core.stale_forms import Confirmation
from stories.models import DISCLOSURES, Secret, SecretPassage
from stories.secrets import layout, services
from stories.secrets.candidates import memories_in, start_of
from stories.secrets.forms import AwarenessForm, SecretForm
from stories.secrets.spread import Spread
from stories.secrets.tracing import spread_of_memory, who_knows
from worlds.access import Visit
from worlds.models import Role
from worlds.pages import go_back, in_world

State = SecretPassage.State
MAX_FOUND = 10


@require_safe
@in_world()
def secret_list(request: HttpRequest, visit: Visit) -> HttpResponse:
    asked = (visit.directory, visit.moment, query := _query(request))
    secrets = who_knows(list(visit.simulation.secrets.all()), visit.directory, visit.moment)
    context = {
        "query": query,
        "secrets": secrets,
        "memories": who_knows(memories_in(*asked), *asked),
    }
    return show(request, "stories/secrets.html", context | layout.overview_of(secrets))


@require_safe
@in_world()
def secret_map(request: HttpRequest, visit: Visit, memory_id: UUID) -> HttpResponse:
    atom, query = services.find_atom(visit.simulation, memory_id), _query(request)
    spread = spread_of_memory(atom, visit.directory, visit.moment, query)
    return show(request, "stories/secret.html", _map_of(spread) | {"query": query})


@require_safe
@in_world()
def plot_secret(request: HttpRequest, visit: Visit, secret_id: UUID) -> HttpResponse:
    return _secret_page(request, visit, _find(visit, secret_id), AwarenessForm(visit))


@in_world(Role.EDITOR)
def create(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Write a secret, or adopt the memory that the address names."""
    try:
        memory_id = UUID(request.GET["memory"]) if "memory" in request.GET else None
    except ValueError:
        raise NotFound from None
    wordings = (
        services.wordings_of(services.find_atom(visit.simulation, memory_id)) if memory_id else []
    )
    form = SecretForm(posted(request), initial={"text": next(iter(wordings), "")})
    form.edits = False
    if form.is_valid():
        with refusals_shown_in(form):
            given = {"text": form.cleaned_data["text"], "memory_id": memory_id}
            return redirect(services.create_secret(simulation=visit.simulation, **given))
    texts = {"heading": _("Write a secret"), "action": _("Find its passages")}
    return show(
        request, "core/form_page.html", texts | {"form": form, "back": visit.url("secrets")}
    )


@in_world(Role.EDITOR)
def edit(request: HttpRequest, visit: Visit, secret_id: UUID) -> HttpResponse:
    secret = _find(visit, secret_id)
    if (form := SecretForm(posted(request), initial={"text": secret.text})).is_valid():
        with refusals_shown_in(form):
            text = form.cleaned_data["text"] if form.has_changed() else secret.text
            return redirect(services.reword_secret(secret=secret, text=text))
    links = {
        "back": secret.get_absolute_url(),
        "delete_url": visit.url("plot-secret-delete", secret.pk),
    }
    texts = {"heading": _("Edit the secret"), "action": _("Save"), "form": form}
    return show(request, "core/form_page.html", texts | links)


@in_world(Role.EDITOR)
def delete(request: HttpRequest, visit: Visit, secret_id: UUID) -> HttpResponse:
    secret = _find(visit, secret_id)
    if (form := Confirmation(posted(request), secret.text)).is_valid():
        services.delete_secret(secret=secret)
        messages.success(request, _("The secret has been deleted."))
        return redirect(visit.url("secrets"))
    consequence = _("“%s” leaves the grid. The story and all memories stay as they are.") % secret
    return confirm(request, form, _("Delete this secret?"), consequence, secret.get_absolute_url())


@repeatable
@require_POST
@in_world(Role.EDITOR)
def judge(request: HttpRequest, visit: Visit, secret_id: UUID, memory_id: UUID) -> HttpResponse:
    secret, kind = _find(visit, secret_id), request.POST.get("kind")
    services.judge_passage(
        secret=secret, memory_id=memory_id, kind=kind if kind in DISCLOSURES else None
    )
    return go_back(request, secret.get_absolute_url())


@repeatable
@require_POST
@in_world(Role.EDITOR)
def state(request: HttpRequest, visit: Visit, secret_id: UUID) -> HttpResponse:
    secret, form = _find(visit, secret_id), AwarenessForm(visit, request.POST)
    if form.is_valid():
        with refusals_shown_in(form):
            given = dict(form.cleaned_data)
            given["characters"] += [None] * given.pop("reader")
            services.state_awareness(secret=secret, **given)
            return redirect(secret)
    return _secret_page(request, visit, secret, form)


def _secret_page(
    request: HttpRequest, visit: Visit, secret: Secret, form: AwarenessForm
) -> HttpResponse:
    [spread], query = who_knows([secret], visit.directory, visit.moment), _query(request)
    rows = secret.passages.exclude(state=State.REJECTED).select_related(
        "atom__event", "atom__speaker"
    )
    passages = list(rows.defer("atom__embedding").order_by("-score", "pk"))
    confirmed = [each for each in passages if each.state == State.CONFIRMED]
    proposed = [each for each in passages if each.state == State.PROPOSED]
    if query:
        found = memories_in(visit.directory, visit.moment, query)
        new = [atom for atom in found if all(atom.pk != each.atom_id for each in confirmed)]
        proposed = [
            SecretPassage(atom=a, start=start_of(query, a, visit.directory))
            for a in new[:MAX_FOUND]
        ]
    context = {
        "secret": secret,
        "query": query,
        "form": form,
        "kinds": DISCLOSURES.items(),
        "proposed": layout.with_witnesses(proposed, visit.directory),
        "confirmed": layout.with_witnesses(
            sorted(confirmed, key=lambda p: p.atom.event.sequence), visit.directory
        ),
        "stated": secret.stated.select_related("character"),
        "is_searching": secret.searched_until is None,
    }
    return show(
        request, "stories/plot_secret.html", _map_of(spread) | context, partials=("secret",)
    )


def _map_of(spread: Spread) -> dict[str, Any]:
    return {"spread": spread, "graph": layout.graph_of(spread), **layout.grid_of(spread)}


def _find(visit: Visit, secret_id: UUID) -> Secret:
    if (secret := visit.simulation.secrets.filter(Secret.copies_of([secret_id])).first()) is None:
        raise NotFound
    return secret


def _query(request: HttpRequest) -> str:
    return request.GET.get("q", "").strip()[: limits.STATEMENT]
