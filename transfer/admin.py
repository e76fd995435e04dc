from django.contrib import admin

from core.admin import PrivateAdmin
from transfer.models import Card, Import, ImportStep, Provenance
from worlds.admin import InWorldAdmin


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
