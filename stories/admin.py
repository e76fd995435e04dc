from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.admin import changed_values
from core.pages import user_of
from stories import entries
from stories.models import ContinuityCheck, Dismissal, Secret, SecretPassage, StatedAwareness
from worlds.admin import InWorldAdmin, story_time
from worlds.models import Turn
from worlds.search import MentionSearch


@admin.register(Turn)
class TurnAdmin(MentionSearch, InWorldAdmin):
    """Edits entries through `revise_entry`, so that an edit here is a retcon too."""

    changeable = deletable = True
    autocomplete_fields = ["speaker", "witnesses", "place"]
    readonly_fields = ["simulation", "story", "scene", "sequence", "external_id", "memory_erased"]
    fields = [*readonly_fields, "type", "speaker", "body", "witnesses", "place", "event_type"]
    list_display = ["__str__", "story", "simulation", "type", "speaker", story_time]
    list_filter = ["type"]
    list_select_related = ["story", "simulation__world", "speaker"]
    search_fields = ["body", "story__title"]

    def save_model(self, request: HttpRequest, obj: Turn, form: Any, change: bool) -> None:
        entries.revise_entry(turn=obj, author=user_of(request), **changed_values(form))

    def delete_model(self, request: HttpRequest, obj: Turn) -> None:
        rows = Turn.objects.filter(pk=obj.pk)
        entries.delete_entries(simulation=obj.simulation, entries=rows, author=user_of(request))


@admin.register(Dismissal)
class DismissalAdmin(InWorldAdmin):
    world_path = "turn__simulation__world"
    deletable = True  # Deleting a dismissal brings the warning back.
    list_display = ["turn", "atom"]
    list_select_related = ["turn", "atom"]
    ordering = ["-id"]


@admin.register(Secret)
class SecretAdmin(InWorldAdmin):
    deletable = True
    list_display = ["__str__", "simulation"]
    list_select_related = ["simulation__world"]
    search_fields = ["text"]


@admin.register(SecretPassage)
class SecretPassageAdmin(InWorldAdmin):
    world_path = "secret__simulation__world"
    list_display = ["secret", "atom", "kind", "state"]
    list_filter = ["state", "kind"]
    list_select_related = ["secret", "atom"]
    ordering = ["-id"]


@admin.register(StatedAwareness)
class StatedAwarenessAdmin(InWorldAdmin):
    world_path = "secret__simulation__world"
    list_display = ["secret", "character", "standing", "sequence"]
    list_select_related = ["secret", "character"]


@admin.register(ContinuityCheck)
class ContinuityCheckAdmin(InWorldAdmin):
    list_display = ["turn", "kind", "atom"]
    list_filter = ["kind"]
    list_select_related = ["turn", "atom"]
    ordering = ["-id"]
