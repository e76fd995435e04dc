from django.contrib import admin

from core.admin import PrivateAdmin
from relations.models import Conversation, Layers, Relationship, SceneScore
from worlds.admin import InWorldAdmin


@admin.register(Relationship)
class RelationshipAdmin(PrivateAdmin):
    list_display = ["__str__", "simulation", "created_at"]
    list_select_related = ["character", "simulation__world"]


@admin.register(Conversation)
class ConversationAdmin(PrivateAdmin):
    user_path = "relationship__user"
    list_display = ["__str__", "relationship", "source", "resilience_type", "created_at"]
    list_select_related = ["relationship__character"]


@admin.register(Layers)
class LayersAdmin(PrivateAdmin):
    user_path = "relationship__user"
    list_display = ["origin", "relationship", "created_at"]
    list_select_related = ["relationship__character"]


@admin.register(SceneScore)
class SceneScoreAdmin(InWorldAdmin):
    deletable = True  # Deleting one brings the estimate back.
    list_display = ["__str__", "scene", "simulation"]
    list_select_related = ["character", "other", "scene", "simulation__world"]
