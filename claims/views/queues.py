"""Conflicts to resolve and proposals to review."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from claims import beliefs
from claims.forms import ResolutionForm
from claims.models import Proposal
from claims.services import conflicts, proposals
from claims.views.beliefs import show_tab
from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import paged, posted, show
from memories.knowledge import Viewpoint, known, load
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import character_page, in_world

PER_PAGE = 30


@character_page
def conflict_page(
    request: HttpRequest, visit: Visit, character: Node, conflict_id: UUID
) -> HttpResponse:
    rows = beliefs.with_sides(visit.simulation.conflicts.filter(observer=character, pk=conflict_id))
    if (conflict := rows.first()) is None:
        raise NotFound(_("This conflict is gone: one of its sides has changed."))
    form = ResolutionForm(posted(request))
    if conflict.memories:
        del form.fields["stance"]
    if form.is_valid():
        with refusals_shown_in(form):
            conflicts.resolve_conflict(conflict=conflict, author=visit.user, **form.cleaned_data)
            messages.success(request, _("Resolved."))
            return redirect(visit.url("beliefs", character.slug))
    viewpoint = Viewpoint(character, visit.simulation)
    memory_ids = [memory.pk for memory in conflict.memories]
    held = known(viewpoint, with_forgotten=True).filter(pk__in=memory_ids)
    memories = load(viewpoint, held.order_by("learned_at", "pk"))
    sides = {"beliefs": beliefs.of_conflict(conflict), "memories": memories}
    return show_tab(request, "conflict", character, conflict=conflict, form=form, **sides)


@require_safe
@in_world()
def review_page(request: HttpRequest, visit: Visit) -> HttpResponse:
    held = visit.simulation.proposals.filter(state=Proposal.State.HELD)
    held = held.select_related("observer", "subject", "claim", "turn__story")
    waiting = beliefs.with_sides(visit.simulation.conflicts.filter(choice=""))
    page = paged(request, waiting, PER_PAGE)
    shown = beliefs.proposed(list(held[:PER_PAGE]))
    context = {"page": page, "proposals": shown, "held": held.count()}
    return show(request, "claims/review.html", context, partials=("review",))


@require_POST
@in_world()
def decide(request: HttpRequest, visit: Visit, proposal_id: UUID) -> HttpResponse:
    if (proposal := visit.simulation.proposals.filter(pk=proposal_id).first()) is None:
        raise NotFound
    approve = "approve" in request.POST
    decided = proposals.review(proposal=proposal, approve=approve, author=visit.user)
    messages.success(request, f"{decided.get_state_display()}. {decided.detail}")
    return redirect(visit.url("review"))
