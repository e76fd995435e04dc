from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.admin import PrivateAdmin, edits_in
from core.pages import user_of
from worldream.models import (
    Card,
    Decision,
    Dismissal,
    Import,
    ImportStep,
    Persona,
    Pitch,
    Provenance,
    Quest,
    Sitting,
    Transcript,
    TranscriptLine,
)
from worldream.play import entries
from worlds.admin import InWorldAdmin, story_time
from worlds.models import Turn
from worlds.search import MentionSearch


@admin.register(Turn)
class TurnAdmin(MentionSearch, InWorldAdmin):
    """An edit here is a retcon, as it is anywhere else."""

    changeable = deletable = True
    autocomplete_fields = ["speaker", "witnesses", "place"]
    readonly_fields = ["simulation", "story", "scene", "sequence", "external_id", "memory_erased"]
    fields = [*readonly_fields, "type", "speaker", "body", "witnesses", "place", "event_type"]
    list_display = ["__str__", "story", "simulation", "type", "speaker", story_time]
    list_filter = ["type"]
    list_select_related = ["story", "simulation__world", "speaker"]
    search_fields = ["body", "story__title"]

    def save_model(self, request: HttpRequest, obj: Turn, form: Any, change: bool) -> None:
        entries.revise_entry(turn=obj, author=user_of(request), **edits_in(form))

    def delete_model(self, request: HttpRequest, obj: Turn) -> None:
        entries.delete_entries(
            simulation=obj.simulation,
            entries=Turn.objects.filter(pk=obj.pk),
            author=user_of(request),
        )


@admin.register(Quest)
class QuestAdmin(InWorldAdmin):
    deletable = True  # which makes it a hook again
    list_display = ["character", "simulation", "kind", "status", story_time]
    list_filter = ["kind", "status"]
    list_select_related = ["character", "simulation__world"]
    ordering = ["simulation", "-sequence"]
    search_fields = ["character__title"]


@admin.register(Decision)
class DecisionAdmin(InWorldAdmin):
    world_path = "quest__simulation__world"
    list_display = ["quest", "status", "sequence"]
    list_select_related = ["quest__character"]


@admin.register(Dismissal)
class DismissalAdmin(InWorldAdmin):
    world_path = "turn__simulation__world"
    deletable = True  # which brings the warning back
    list_display = ["turn", "atom"]
    list_select_related = ["turn", "atom"]
    ordering = ["-id"]


@admin.register(Persona)
class PersonaAdmin(InWorldAdmin):
    world_path = "world"
    list_display = ["user", "world", "character"]
    list_select_related = ["user", "world", "character"]
    ordering = ["-id"]


@admin.register(Transcript)
class TranscriptAdmin(InWorldAdmin):
    deletable = True  # after which a client's history is stored anew
    list_display = ["__str__", "persona", "simulation"]
    list_select_related = ["scene", "persona__user", "persona__world", "simulation__world"]
    ordering = ["-id"]


@admin.register(TranscriptLine)
class TranscriptLineAdmin(InWorldAdmin):
    world_path = "transcript__simulation__world"
    list_display = ["number", "parts", "follows"]
    ordering = ["-id"]


@admin.register(Pitch)
class PitchAdmin(InWorldAdmin):
    deletable = True  # which has the model word it anew
    list_display = ["title", "character", "model"]
    list_select_related = ["character"]
    ordering = ["-id"]


@admin.register(Sitting)
class SittingAdmin(PrivateAdmin):
    user_path = "conversation__relationship__user"
    list_display = ["conversation", "first", "last"]
    list_select_related = ["conversation"]
    ordering = ["-id"]


@admin.register(Import)
class ImportAdmin(PrivateAdmin):
    list_display = ["name", "format", "state", "done", "total", "created_at"]


@admin.register(ImportStep)
class ImportStepAdmin(PrivateAdmin):
    user_path = "source__user"


@admin.register(Card)
class CardAdmin(InWorldAdmin):
    world_path = "node__world"
    list_select_related = ["node"]
    ordering = ["-id"]


@admin.register(Provenance)
class ProvenanceAdmin(InWorldAdmin):
    world_path = "atom__simulation__world"
    list_select_related = ["atom"]
    ordering = ["-id"]
