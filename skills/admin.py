from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.admin import changed_values
from skills.models import Condition, Practice, Revision, Skill
from skills.services import records
from worlds.admin import InWorldAdmin


class AbilityAdmin(InWorldAdmin):
    changeable = deletable = True
    list_select_related = ["character", "simulation__world"]
    search_fields = ["name", "character__title"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        records.revise(row=obj, **changed_values(form))

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        records.remove(row=obj)


@admin.register(Skill)
class SkillAdmin(AbilityAdmin):
    autocomplete_fields = ["learned_from", "learned_at", "teacher"]
    readonly_fields = ["simulation", "character", "subskills", "modifiers", "cues"]
    fields = [
        *readonly_fields,
        *("name", "category", "level", "progress", "training_years"),
        *autocomplete_fields,
        *("blocked_by", "next_milestone"),
    ]
    list_display = ["name", "character", "simulation", "level", "progress", "blocked_by"]
    list_filter = ["category"]


@admin.register(Condition)
class ConditionAdmin(AbilityAdmin):
    readonly_fields = ["simulation", "character"]
    fields = [*readonly_fields, "name", "trigger", "effect"]
    list_display = ["name", "character", "simulation", "trigger", "effect"]


@admin.register(Practice)
class PracticeAdmin(InWorldAdmin):
    world_path = "skill__simulation__world"
    list_display = ["skill", "kind", "sequence"]
    list_select_related = ["skill"]


@admin.register(Revision)
class RevisionAdmin(InWorldAdmin):
    list_display = ["__str__", "simulation", "sequence"]
    list_select_related = ["skill", "condition", "simulation__world"]
