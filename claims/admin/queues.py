"""Admin lists of conflicts and proposals, which show the undecided ones by default."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from claims import beliefs
from claims.admin.base import CuratorAdmin, ObserverFilter, WorldFilter
from claims.forms import ResolutionForm
from claims.models import Conflict, Proposal
from claims.services import conflicts, proposals
from core.errors import Invalid
from core.pages import user_of

SIDE_TEXTS = ["claim__statement", "memory__atom__summary", "memory__wording"]
SIDE_FIELDS = [f"{side}_{text}" for side in ("first", "second") for text in SIDE_TEXTS]
PROPOSED_FIELDS = ["action", "observer", "subject", "claim", "category", "statement", "stance"]


class WaitingFilter(admin.SimpleListFilter):
    title, parameter_name = _("state"), "show"
    waiting: Q

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("decided", _("Decided"))]

    def choices(self, changelist: Any) -> Any:
        default, *others = super().choices(changelist)
        return [{**default, "display": _("Waiting")}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(~self.waiting if self.value() else self.waiting)


class OpenFilter(WaitingFilter):
    waiting = Q(choice="")


class HeldFilter(WaitingFilter):
    waiting = Q(state=Proposal.State.HELD)


class FormedFilter(admin.SimpleListFilter):
    title, parameter_name = _("formed by itself"), "formed"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("yes", _("Yes")), ("no", _("No"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(source__isnull=self.value() == "no") if self.value() else queryset


class ConflictAdminForm(forms.ModelForm):
    resolution = ResolutionForm.base_fields["choice"]
    statement = ResolutionForm.base_fields["statement"]
    stance = ResolutionForm.base_fields["stance"]


@admin.register(Conflict)
class ConflictAdmin(CuratorAdmin):
    changeable = True
    form, has_own_version = ConflictAdminForm, True  # A conflict is resolved only once.
    actions = ["dismiss"]
    list_display = ["__str__", "observer", "simulation", "clash", "choice", "created_at"]
    list_filter = [OpenFilter, WorldFilter, ObserverFilter]
    readonly_fields = ["observer", "clash", "sides", "choice", "resolved_by", "resolved_at"]
    search_fields = [*SIDE_FIELDS, "observer__title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return beliefs.with_sides(super().get_queryset(request))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request, obj) and (obj is None or obj.is_open)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        conflict = self.get_object(request, object_id)
        if request.method == "POST" and conflict and not conflict.is_open:
            self.message_user(request, _("Someone resolved this meanwhile."), messages.WARNING)
            return redirect(request.path)
        return super().change_view(request, object_id, *args, **kwargs)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if not self.has_change_permission(request, obj):
            return self.readonly_fields
        fields = ["observer", "clash", "sides", "resolution", "statement"]
        return [*fields, "stance"] if obj.claims else fields

    def save_model(self, request: HttpRequest, obj: Conflict, form: Any, change: bool) -> None:
        given = dict(form.cleaned_data)
        conflicts.resolve_conflict(
            conflict=obj, choice=given.pop("resolution"), author=user_of(request), **given
        )

    @admin.action(description=_("They do not conflict"), permissions=["change"])
    def dismiss(self, request: HttpRequest, queryset: QuerySet[Conflict]) -> None:
        resolve = partial(conflicts.resolve_conflict, author=user_of(request))
        self.each(request, queryset, lambda c: resolve(conflict=c, choice=Conflict.Choice.DISMISS))

    @admin.display(description=_("The two sides"))
    def sides(self, conflict: Conflict) -> str:
        context = {
            "beliefs": beliefs.of_conflict(conflict),
            "memories": conflict.memories,
            "world": conflict.simulation.world,
        }
        return render_to_string("admin/claims/sides.html", context)


@admin.register(Proposal)
class ProposalAdmin(CuratorAdmin):
    actions = ["approve", "reject"]
    fields = ["state", "detail", "turn", *PROPOSED_FIELDS, "evidence", "proposed_by", "reviewed_by"]
    readonly_fields = ["evidence"]
    list_display = ["__str__", "observer", "subject", "stance", "turn", "state", "created_at"]
    list_filter = [HeldFilter, WorldFilter, ObserverFilter, FormedFilter]
    list_select_related = ["observer", "subject", "claim", "turn"]
    search_fields = ["statement", "observer__title"]

    def has_review_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("claims.change_proposal")

    @admin.display(description=_("Evidence"))
    def evidence(self, proposal: Proposal) -> str:
        context = {"belief": beliefs.proposed([proposal])[0], "world": proposal.simulation.world}
        return render_to_string("admin/claims/evidence.html", context)

    @admin.action(description=_("Approve"), permissions=["review"])
    def approve(self, request: HttpRequest, queryset: QuerySet[Proposal]) -> None:
        def commit(proposal: Proposal) -> None:
            decided = proposals.review(proposal=proposal, approve=True, author=user_of(request))
            if decided.state == Proposal.State.REFUSED:
                raise Invalid(decided.detail)

        self.each(request, queryset, commit)

    @admin.action(description=_("Reject"), permissions=["review"])
    def reject(self, request: HttpRequest, queryset: QuerySet[Proposal]) -> None:
        reject = partial(proposals.review, approve=False, author=user_of(request))
        self.each(request, queryset, lambda proposal: reject(proposal=proposal))
