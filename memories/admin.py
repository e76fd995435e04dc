from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from core.admin import changed_values
from core.forms import WordsField
from core.pages import user_of
from memories import models
from memories.constants import MemoryState
from memories.models import MemoryAtom, Remembrance
from memories.services import curation, erasure
from worlds.admin import InWorldAdmin, story_time
from worlds.search import MentionSearch

TRAIT_COLUMNS = ["memory_quality", "trauma_filter"]


@admin.register(models.Event)
class EventAdmin(MentionSearch, InWorldAdmin):
    list_display = ["__str__", "simulation", story_time]
    list_select_related = ["simulation__world"]
    ordering = ["-created_at"]
    search_fields = ["text"]


@admin.register(MemoryAtom)
class MemoryAtomAdmin(MentionSearch, InWorldAdmin):
    deletable = True
    list_display = ["__str__", "simulation", "place", "embedder"]
    list_select_related = ["simulation__world", "place"]
    search_fields = ["summary"]

    def delete_model(self, request: HttpRequest, obj: MemoryAtom) -> None:
        erasure.erase_memory(atom=obj, author=user_of(request))


@admin.register(models.Statement)
class StatementAdmin(InWorldAdmin):
    list_display = ["__str__", "subject", "topic", "confidence", "simulation"]
    list_filter = ["topic", "is_doubtful"]
    list_select_related = ["subject", "simulation__world"]
    ordering = ["-id"]
    search_fields = ["text"]


@admin.register(models.PairVerdict)
class PairVerdictAdmin(InWorldAdmin):
    world_path = "statement__simulation__world"
    list_display = ["statement", "relation"]
    list_filter = ["relation"]
    list_select_related = ["statement"]
    ordering = ["-id"]


class RemembranceAdminForm(forms.ModelForm):
    tags = WordsField(label=_("Tags"))
    triggers = WordsField(label=_("Triggers"))
    override = forms.BooleanField(label=_("Change it even if it is long-term"), required=False)


@admin.register(Remembrance)
class RemembranceAdmin(MentionSearch, InWorldAdmin):
    changeable = True
    form = RemembranceAdminForm
    actions = ["forget", "restore"]
    readonly_fields = ["character", "atom", "full_text", "tier", "state", "reason", "pinned"]
    fields = [*readonly_fields, *sorted(curation.OWN_FIELDS), "override"]
    list_display = ["__str__", "simulation", "tier", "state", "importance", "pinned"]
    list_filter = ["tier", "state", "pinned", "category"]
    list_select_related = ["character", "atom", "simulation__world"]
    ordering = ["-id"]
    search_fields = ["atom__summary", "wording", "character__title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).select_related(*self.list_select_related)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        """Let a picker ask for what one character still remembers, in one simulation or in any."""
        character, _colon, simulation = request.GET.get("holder", "").partition(":")
        with suppress(ValueError):
            queryset = queryset.filter(character=UUID(character)).exclude(
                state=MemoryState.FORGOTTEN
            )
        with suppress(ValueError):
            queryset = queryset.filter(simulation=UUID(simulation))
        return super().get_search_results(request, queryset, search_term)

    def save_model(self, request: HttpRequest, obj: Remembrance, form: Any, change: bool) -> None:
        curation.revise_memory(memory=obj, author=user_of(request), **changed_values(form))

    @admin.action(description=_("Forget"), permissions=["change"])
    def forget(self, request: HttpRequest, queryset: QuerySet[Remembrance]) -> None:
        author = user_of(request)
        self.each(request, queryset, lambda m: curation.forget_memory(memory=m, author=author))

    @admin.action(description=_("Restore and pin"), permissions=["change"])
    def restore(self, request: HttpRequest, queryset: QuerySet[Remembrance]) -> None:
        author = user_of(request)
        self.each(request, queryset, lambda m: curation.restore_memory(memory=m, author=author))


@admin.register(models.Transition)
class TransitionAdmin(InWorldAdmin):
    world_path = "remembrance__simulation__world"
    list_display = ["kind", "remembrance", "sequence", "by_hand", "author", "override"]
    list_filter = ["kind", "by_hand", "override"]
    list_select_related = ["remembrance__character", "remembrance__atom", "author"]
    ordering = ["-id"]


@admin.register(models.Mind)
class MindAdmin(InWorldAdmin):
    list_display = ["character", "simulation", "situation"]
    list_select_related = ["character", "simulation__world"]
    search_fields = ["character__title"]


@admin.register(models.Disposition)
class DispositionAdmin(InWorldAdmin):
    list_display = ["character", "simulation", "sequence", *TRAIT_COLUMNS, "states"]
    list_filter = [*TRAIT_COLUMNS]
    list_select_related = ["character", "simulation__world"]
    ordering = ["-id"]
    search_fields = ["character__title"]


@admin.register(models.Telling)
class TellingAdmin(InWorldAdmin):
    world_path = "turn__simulation__world"
    list_display = ["turn", "kind"]
    list_filter = ["kind"]
    list_select_related = ["turn"]
    ordering = ["-id"]


@admin.register(models.Lore)
class LoreAdmin(MentionSearch, InWorldAdmin):
    list_display = ["__str__", "faction", "simulation", "withdrawn_after"]
    list_select_related = ["atom", "faction", "simulation__world"]
    search_fields = ["atom__summary"]
