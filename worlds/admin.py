from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from core.admin import RecordAdmin, changed_values
from core.errors import Refusal
from core.forms import WordsField
from core.pages import user_of
from worlds import dates
from worlds.access import worlds_of
from worlds.forms import WorldSettingsForm
from worlds.models import (
    Allegiance,
    ClockMove,
    Doubt,
    Invitation,
    Membership,
    Node,
    Role,
    Scene,
    Simulation,
    Staging,
    World,
)
from worlds.services import members, nodes, worlds


class InWorldAdmin(RecordAdmin):
    """An admin that limits staff to their role in each world. A superuser sees every world."""

    world_path = "simulation__world"
    role_to_write = Role.EDITOR

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        rows = super().get_queryset(request)
        if request.user.is_superuser:
            return rows
        return self.within(rows, worlds_of(user_of(request)))

    def within(self, rows: QuerySet, worlds: QuerySet[World]) -> QuerySet:
        return rows.filter(**{f"{self.world_path}__in": worlds.values("pk")})

    def writable_worlds(self, request: HttpRequest) -> QuerySet[World]:
        user = user_of(request)
        if user.is_superuser:
            return World.objects.all()
        editing = user.memberships.filter(role=self.role_to_write).values("world")
        return World.objects.filter(Q(owner=user) | Q(pk__in=editing))

    def writable(self, request: HttpRequest, rows: QuerySet) -> QuerySet:
        return self.within(rows, self.writable_worlds(request))

    def may_write(self, request: HttpRequest, row: Model | None) -> bool:
        return row is None or self.writable(request, self.model.objects.filter(pk=row.pk)).exists()

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return super().has_change_permission(request, obj) and self.may_write(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return super().has_delete_permission(request, obj) and self.may_write(request, obj)

    def get_field_queryset(self, db: Any, db_field: Any, request: Any) -> QuerySet | None:
        """Limit a picker to the rows that its user could open."""
        if db_field.related_model is World:
            return self.writable_worlds(request)
        rows = self.admin_site.get_model_admin(db_field.related_model).get_queryset(request)
        return rows.complex_filter(db_field.get_limit_choices_to())

    def each(self, request: HttpRequest, rows: QuerySet, change: Callable[[Any], object]) -> None:
        """Run a bulk action row by row, and say which rows refused and why."""
        done = 0
        for row in self.writable(request, rows):
            try:
                change(row)
                done += 1
            except Refusal as refusal:
                self.message_user(request, f"{row}: {refusal.detail}", messages.WARNING)
        if done:
            self.message_user(request, _("Done for %d.") % done)


@admin.display(description=_("story time"), ordering="story_time")
def story_time(row: Any) -> str:
    world = (row if isinstance(row, Simulation) else row.simulation).world
    return "" if row.story_time is None else dates.format_time(row.story_time, world.calendar)


@admin.register(World)
class WorldAdmin(InWorldAdmin):
    world_path, role_to_write = "pk", Role.OWNER
    changeable = deletable = True
    readonly_fields = ["owner", "slug"]
    fields = [*readonly_fields, *WorldSettingsForm.base_fields]
    list_display = ["title", "slug", "owner", "language", "forgetting"]
    list_filter = ["language", "forgetting"]
    list_select_related = ["owner"]
    search_fields = ["title", "slug"]

    def save_model(self, request: HttpRequest, obj: World, form: Any, change: bool) -> None:
        worlds.update_world(world=obj, **changed_values(form))

    def delete_model(self, request: HttpRequest, obj: World) -> None:
        worlds.delete_world(world=obj)


@admin.register(Invitation)
class InvitationAdmin(InWorldAdmin):
    world_path, role_to_write = "world", Role.OWNER
    deletable = True
    exclude = ["digest"]
    list_display = ["__str__", "role", "invited_by"]
    list_select_related = ["world", "invited_by"]

    def may_write(self, request: HttpRequest, row: Model | None) -> bool:
        return request.user.is_superuser or super().may_write(request, row)  # Some have no world.


@admin.register(Membership)
class MembershipAdmin(InWorldAdmin):
    world_path, role_to_write = "world", Role.OWNER
    addable = changeable = deletable = True
    autocomplete_fields = ["world", "user", "character"]
    fields = ["world", "user", "role", "character"]
    list_display = ["user", "world", "role"]
    list_select_related = ["world", "user"]
    search_fields = ["world__title", "user__username"]

    def get_readonly_fields(self, request: HttpRequest, obj: Model | None = None) -> list[str]:
        return ["world", "user"] if obj else []

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        part = {name: getattr(obj, name) for name in members.ROLE_FIELDS}
        obj.pk = members.set_member(world=obj.world, username=obj.user.username, **part).pk

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        members.remove_member(membership=obj)


class NodeAdminForm(forms.ModelForm):
    aliases = WordsField(label=_("Also known as"), help_text=_("With commas between."))


@admin.register(Node)
class NodeAdmin(InWorldAdmin):
    world_path = "world"
    addable = changeable = deletable = True
    form = NodeAdminForm
    autocomplete_fields = ["world"]
    fields = ["world", "kind", "subtype", "title", "slug", "aliases", "description", "is_narrator"]
    list_display = ["title", "slug", "kind", "world"]
    list_filter = ["kind"]
    list_select_related = ["world"]
    search_fields = ["title", "slug", "world__title"]

    def get_readonly_fields(self, request: HttpRequest, obj: Model | None = None) -> list[str]:
        return ["world", "kind", "slug"] if obj else []

    def save_model(self, request: HttpRequest, obj: Node, form: Any, change: bool) -> None:
        if change:
            nodes.update_node(node=obj, **changed_values(form))
        else:
            obj.pk = nodes.create_node(**form.cleaned_data).pk

    def delete_model(self, request: HttpRequest, obj: Node) -> None:
        nodes.delete_node(node=obj, author=user_of(request))


@admin.register(Simulation)
class SimulationAdmin(InWorldAdmin):
    world_path = "world"
    list_display = ["slug", "world", "clock", story_time, "last_sequence"]
    list_select_related = ["world"]
    search_fields = ["slug", "world__title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).select_related("world")


@admin.register(ClockMove)
class ClockMoveAdmin(InWorldAdmin):
    list_display = ["simulation", "sequence", story_time, "created_at"]
    list_select_related = ["simulation__world"]


@admin.register(Scene)
class SceneAdmin(InWorldAdmin):
    list_display = ["__str__", "story", "simulation", "place", "is_current"]
    list_select_related = ["story", "simulation__world", "place"]
    search_fields = ["name", "story__title"]


@admin.register(Staging)
class StagingAdmin(InWorldAdmin):
    world_path = "scene__simulation__world"
    list_display = ["scene", "sequence", "place"]
    list_select_related = ["scene", "place"]


@admin.register(Doubt)
class DoubtAdmin(InWorldAdmin):
    world_path = "turn__simulation__world"
    list_display = ["character", "kind", "turn"]
    list_filter = ["kind"]
    list_select_related = ["character", "turn"]


@admin.register(Allegiance)
class AllegianceAdmin(InWorldAdmin):
    list_display = ["character", "faction", "is_member", "simulation", "sequence"]
    list_select_related = ["character", "faction", "simulation__world"]
    search_fields = ["character__title", "faction__title"]
