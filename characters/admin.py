from django.contrib import admin

from characters.models import Decision, Quest, QuestWording
from worlds.admin import InWorldAdmin, story_time


@admin.register(Quest)
class QuestAdmin(InWorldAdmin):
    deletable = True  # Deleting a quest makes it a hook again.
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


@admin.register(QuestWording)
class QuestWordingAdmin(InWorldAdmin):
    deletable = True  # Deleting a wording has the model write it again.
    list_display = ["title", "character", "model"]
    list_select_related = ["character"]
    ordering = ["-id"]
