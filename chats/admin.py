from django.contrib import admin

from chats.models import ConversationSource, GatewayRequest, Persona, Transcript, TranscriptLine
from core.admin import PrivateAdmin
from worlds.admin import InWorldAdmin


@admin.register(Persona)
class PersonaAdmin(InWorldAdmin):
    world_path = "world"
    list_display = ["user", "world", "character"]
    list_select_related = ["user", "world", "character"]
    ordering = ["-id"]


@admin.register(Transcript)
class TranscriptAdmin(InWorldAdmin):
    deletable = True  # A client's history is stored again after its transcript is deleted.
    list_display = ["__str__", "persona", "simulation"]
    list_select_related = ["scene", "persona__user", "persona__world", "simulation__world"]
    ordering = ["-id"]


@admin.register(TranscriptLine)
class TranscriptLineAdmin(InWorldAdmin):
    world_path = "transcript__simulation__world"
    list_display = ["number", "parts", "follows"]
    ordering = ["-id"]


@admin.register(ConversationSource)
class ConversationSourceAdmin(PrivateAdmin):
    user_path = "conversation__relationship__user"
    list_display = ["conversation", "first", "last"]
    list_select_related = ["conversation"]
    ordering = ["-id"]


@admin.register(GatewayRequest)
class GatewayRequestAdmin(PrivateAdmin):
    list_display = ["created_at", "character", "outcome"]
    list_select_related = ["character"]
