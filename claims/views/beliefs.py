"""The Beliefs tab."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from django.views.decorators.http import require_POST, require_safe

from claims import beliefs, chart
from claims.beliefs import Belief
from claims.conflict_detection import conflicts_of
from claims.forms import ClaimForm
from claims.models import Conflict
from claims.services import claims
from claims.sheet import sheet_of
from claims.similar import similar_claims
from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import confirm, paged, posted, show
from core.stale_forms import Confirmation
from memories.knowledge import Viewpoint
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import character_editors_page, go_back, model_page, players_page

PER_PAGE = 60
CONFLICTS_SHOWN = 5


def show_tab(request: HttpRequest, template: str, character: Node, **context: Any) -> HttpResponse:
    context |= {"character": character, "tab": "beliefs"}
    return show(request, f"claims/{template}.html", context, partials=("beliefs", "evidence"))


def _open_conflicts(visit: Visit, conflicts: QuerySet[Conflict]) -> QuerySet[Conflict]:
    """Return the open conflicts. Players and views of the past get none."""
    waiting = beliefs.with_sides(conflicts.filter(choice=""))
    return waiting.none() if visit.is_past or visit.is_player else waiting


def find(visit: Visit, character: Node, claim_id: UUID) -> Belief:
    rows = beliefs.claims_of(Viewpoint.of(visit, character)).filter(pk=claim_id)
    if found := beliefs.load(rows):
        return found[0]
    raise NotFound


@require_safe
@players_page
def belief_list(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    view, viewpoint = request.GET.get("show"), Viewpoint.of(visit, character)
    views = {
        "held": (pgettext("beliefs", "Held"), beliefs.held(viewpoint)),
        "former": (_("Given up"), beliefs.held(viewpoint, active=False)),
    }
    if not visit.is_player:
        about = beliefs.about(character, visit.simulation, visit.moment)
        views["about"] = (_("What others believe"), about)
    view = view if view in views else "held"
    page = paged(request, views[view][1], PER_PAGE)
    conflicts = _open_conflicts(visit, visit.simulation.conflicts.filter(observer=character))
    only = visit.node(request.GET["about"]) if request.GET.get("about") else None
    return show_tab(
        request,
        "beliefs",
        character,
        sheet=sheet_of(viewpoint, only) if view == "held" and page.number == 1 else [],
        only=only,
        view=view,
        views=[(name, label, rows.count()) for name, (label, rows) in views.items()],
        conflicts=conflicts[:CONFLICTS_SHOWN],
        more_conflicts=conflicts[CONFLICTS_SHOWN:].exists(),
        page=page,
        beliefs=beliefs.load(page.object_list),  # type: ignore[arg-type]
    )


@require_safe
@players_page
def detail(request: HttpRequest, visit: Visit, character: Node, claim_id: UUID) -> HttpResponse:
    belief = find(visit, character, claim_id)
    claim = belief.claim
    audits = list(claim.audits.filter(visit.moment.passed).select_related("author", "turn__story"))
    return show_tab(
        request,
        "belief",
        character,
        belief=belief,
        audits=audits,
        steps=chart.chart_points(audits, visit.now),
        levels=[(f"{share:.0%}", chart.level(share)) for share in (0, 0.5, 1)],
        conflicts=_open_conflicts(visit, conflicts_of(claim)),
        similar=similar_claims(claim, visit.directory) if claim.active and visit.can_edit else [],
    )


@model_page
def add(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    form = ClaimForm(visit, character, posted(request))
    if "suggest" not in request.POST and form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data | form.evidence
            del given["version"], given["shown"]
            claim, is_new = claims.hold_claim(
                simulation=visit.simulation, observer=character, author=visit.user, **given
            )
            if not is_new:
                notice = _("%s held this already, so the two are one.") % character
                messages.success(request, notice)
            return redirect(claim)
    return _show_form(request, character, form, heading=_("New belief"), action=_("Add belief"))


@model_page
def edit(request: HttpRequest, visit: Visit, character: Node, claim_id: UUID) -> HttpResponse:
    belief = find(visit, character, claim_id)
    form = ClaimForm(visit, character, posted(request), belief)
    if "suggest" not in request.POST and form.is_valid():
        form.has_edit_conflict = form.cleaned_data["version"] != belief.claim.version
        with refusals_shown_in(form):
            edits = {"turn_evidence": True, **form.changes}
            return redirect(claims.revise_claim(claim=belief.claim, author=visit.user, **edits))
    if form.is_bound and "suggest" not in request.POST and form.has_edit_conflict:
        # Saving again applies just what they changed.
        form.data = {**dict(form.data.items()), "version": belief.claim.version}
    return _show_form(request, character, form, heading=_("Revise belief"), action=_("Save"))


def _show_form(
    request: HttpRequest, character: Node, form: ClaimForm, **texts: str
) -> HttpResponse:
    if "suggest" in request.POST:
        form.errors.clear()  # Asking for suggestions is not an attempt to save.
    return show_tab(request, "form", character, form=form, **texts)


@character_editors_page
def erase(request: HttpRequest, visit: Visit, character: Node, claim_id: UUID) -> HttpResponse:
    claim = find(visit, character, claim_id).claim
    form = Confirmation(posted(request), claim.version)
    if form.is_valid():
        claims.erase_claim(claim=claim)
        return redirect(visit.url("beliefs", character.slug))
    consequence = _("“%s” and its whole history go for good. Giving it up would keep them.") % claim
    return confirm(request, form, _("Erase this belief?"), consequence, claim.get_absolute_url())


@require_POST
@character_editors_page
def act(
    request: HttpRequest, visit: Visit, character: Node, claim_id: UUID, action: str
) -> HttpResponse:
    claim = find(visit, character, claim_id).claim
    if action in ("give-up", "take-up"):
        claims.set_active(claim=claim, active=action == "take-up", author=visit.user)
    elif action == "dismiss":
        claims.dismiss_claim(claim=claim, author=visit.user)
    elif action == "merge":
        alike = (match.claim for match in similar_claims(claim, visit.directory))
        others = [other for other in alike if str(other.pk) == request.POST.get("other")]
        claims.merge_claims(into=claim, others=others, author=visit.user)
    else:
        raise NotFound
    return go_back(request, claim.get_absolute_url())
