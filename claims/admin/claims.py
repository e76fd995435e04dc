import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from claims import beliefs
from claims.admin.base import CuratorAdmin, ObserverFilter, WorldFilter, worlds_in_reach
from claims.admin.forms import PICKERS, ClaimAdminForm
from claims.conflict_detection import conflicts_of
from claims.models import Audit, Claim
from claims.models.audits import CONTENT_FIELDS
from claims.services import claims
from core.admin import changed_values
from core.errors import Invalid
from core.pages import user_of
from memories.models import Remembrance
from worlds.models import Simulation, World

BELIEF_COLUMNS = ["observer", "subject", "stance", "confidence"]
FILTERED_FIELDS = ["category", "stance", "active", "unsupported"]
CHECKS = (Audit.Cause.REVIEW, Audit.Cause.AUTHOR)


class ConflictFilter(admin.SimpleListFilter):
    title, parameter_name = _("in conflict"), "in_conflict"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("1", _("Yes")), ("0", _("No"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() == "1":
            return queryset.filter(beliefs.disputed())
        return queryset.exclude(beliefs.disputed()) if self.value() == "0" else queryset


class OriginFilter(admin.SimpleListFilter):
    title, parameter_name = _("formed by itself"), "formed"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [
            ("yes", _("Yes")),
            ("unchecked", _("Yes, and nobody has checked it")),
            ("no", _("No")),
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() == "unchecked":
            checked = Audit.objects.filter(claim=OuterRef("pk"), cause__in=CHECKS)
            queryset = queryset.exclude(Exists(checked))
        return queryset.filter(source__isnull=self.value() == "no") if self.value() else queryset


@admin.register(Claim)
class ClaimAdmin(CuratorAdmin):
    addable = changeable = True
    form, has_own_version = ClaimAdminForm, True
    actions = ["approve", "reject", "deactivate", "reactivate", "merge"]
    autocomplete_fields = ["simulation", "observer", "subject"]
    list_display = ["__str__", *BELIEF_COLUMNS, "active", "supported", "simulation"]
    list_filter = [WorldFilter, ObserverFilter, OriginFilter, *FILTERED_FIELDS, ConflictFilter]
    list_per_page = 50
    list_select_related = ()
    ordering = ["-updated_at", "-id"]
    search_fields = ["statement", "observer__title", "subject__title"]
    show_facets = admin.ShowFacets.NEVER  # Facets would run a count for each choice of each filter.

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        # A join would read these for every claim before the page is cut, so prefetch them.
        rows = super().get_queryset(request)
        return rows.prefetch_related("observer", "subject", "simulation__world")

    def within(self, rows: QuerySet, worlds: QuerySet[World]) -> QuerySet:
        # An exclusion lets the database read in the list's order and stop after one page.
        elsewhere = Simulation.objects.exclude(world__in=worlds.values("pk"))
        return rows.exclude(simulation__in=elsewhere)

    def get_fieldsets(self, request: HttpRequest, obj: Claim | None = None) -> Any:
        sections: list[Any] = [
            (None, {"fields": ["simulation", "observer", "subject", *CONTENT_FIELDS]}),
            (_("Evidence"), {"fields": ["supporting", "contradicting", "seen_version"]}),
        ]
        if obj and not self.has_change_permission(request, obj):
            del sections[1]
        if obj:
            sections.append((_("Record"), {"fields": ["active", "version", "record"]}))
        return sections

    def get_readonly_fields(self, request: HttpRequest, obj: Claim | None = None) -> list[str]:
        return ["simulation", "observer", "subject", "active", "version", "record"] if obj else []

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> type[forms.ModelForm]:
        form_class = super().get_form(request, *args, **kwargs)
        memories = Remembrance.objects.filter(simulation__world__in=worlds_in_reach(request))
        for side in PICKERS.keys() & form_class.base_fields.keys():
            field: Any = copy.deepcopy(form_class.base_fields[side])
            field.queryset = memories.select_related("character", "atom")
            form_class.base_fields[side] = field
        return form_class

    def save_model(self, request: HttpRequest, obj: Claim, form: Any, change: bool) -> None:
        given = changed_values(form) if change else dict(form.cleaned_data)
        given.pop("seen_version", None)
        for side, name in PICKERS.items():
            given.pop(side, None)
            if not change or not PICKERS.keys().isdisjoint(form.changed_data):
                given[name] = [memory.atom_id for memory in form.cleaned_data[side]]
        if not change:
            obj.pk = claims.hold_claim(author=user_of(request), **given).claim.pk
        elif given.get("confidence", 0) is None:
            raise Invalid(_("Confidence runs from 0 to 1."), field="confidence")
        else:
            seen = form.cleaned_data["seen_version"] or 0
            claims.revise_claim(
                claim=obj, version=seen, turn_evidence=True, author=user_of(request), **given
            )
        obj.refresh_from_db()

    @admin.display(description=_("supported"), boolean=True, ordering="-unsupported")
    def supported(self, claim: Claim) -> bool:
        return not claim.unsupported

    @admin.display(description=_("Evidence and history"))
    def record(self, claim: Claim) -> str:
        context = {
            "belief": beliefs.load(Claim.objects.filter(pk=claim.pk))[0],
            "conflicts": beliefs.with_sides(conflicts_of(claim)),
            "audits": claim.audits.select_related("author", "turn"),
            "world": claim.simulation.world,
        }
        return render_to_string("admin/claims/record.html", context)

    @admin.action(description=_("Approve what formed by itself"), permissions=["change"])
    def approve(self, request: HttpRequest, queryset: QuerySet[Claim]) -> None:
        self._review(request, queryset, claims.approve_claim)

    @admin.action(description=_("Reject what formed by itself"), permissions=["change"])
    def reject(self, request: HttpRequest, queryset: QuerySet[Claim]) -> None:
        self._review(request, queryset, claims.dismiss_claim)

    def _review(
        self, request: HttpRequest, rows: QuerySet[Claim], decide: Callable[..., Claim]
    ) -> None:
        author = user_of(request)
        self.each(
            request, rows.exclude(source=None), lambda claim: decide(claim=claim, author=author)
        )

    @admin.action(description=_("Deactivate"), permissions=["change"])
    def deactivate(self, request: HttpRequest, queryset: QuerySet[Claim]) -> None:
        self._set_active(request, queryset, active=False)

    @admin.action(description=_("Reactivate"), permissions=["change"])
    def reactivate(self, request: HttpRequest, queryset: QuerySet[Claim]) -> None:
        self._set_active(request, queryset, active=True)

    def _set_active(self, request: HttpRequest, rows: QuerySet[Claim], *, active: bool) -> None:
        author = user_of(request)
        self.each(request, rows, lambda c: claims.set_active(claim=c, active=active, author=author))

    @admin.action(description=_("Merge into the oldest"), permissions=["change"])
    def merge(self, request: HttpRequest, queryset: QuerySet[Claim]) -> HttpResponse | None:
        chosen = list(queryset.order_by("-active", "created_at"))
        if "confirmed" not in request.POST:
            context = self.admin_site.each_context(request)
            context |= {"title": _("Merge these claims?"), "claims": chosen}
            return TemplateResponse(request, "admin/claims/merge.html", context)
        oldest = queryset.filter(pk__in=[claim.pk for claim in chosen[:1]])
        merge = partial(claims.merge_claims, others=chosen[1:], author=user_of(request))
        self.each(request, oldest, lambda claim: merge(into=claim))
        return None

    def history_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        """Redirect to the claim's page, because Django's log has only edits made in the admin."""
        return redirect("admin:claims_claim_change", object_id)
