from django.contrib import admin

from claims.admin.base import CuratorAdmin, ObserverFilter, WorldFilter
from claims.models import Assertion, Audit, Evidence


@admin.register(Audit)
class AuditAdmin(CuratorAdmin):
    list_display = ["__str__", "claim", "observer", "cause", "author", "created_at"]
    list_filter = [WorldFilter, ObserverFilter, "change_type", "cause"]
    list_select_related = ["claim", "observer", "author"]
    ordering = ["-created_at", "-id"]


@admin.register(Evidence)
class EvidenceAdmin(CuratorAdmin):
    world_path = "claim__simulation__world"
    list_display = ["claim", "remembrance", "supports"]
    list_select_related = ["claim", "remembrance__character", "remembrance__atom"]


@admin.register(Assertion)
class AssertionAdmin(CuratorAdmin):
    world_path = "atom__simulation__world"
    list_display = ["__str__", "atom"]
    list_select_related = ["atom"]
