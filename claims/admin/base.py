from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from core.pages import user_of
from worlds.access import worlds_of
from worlds.admin import InWorldAdmin
from worlds.models import Node, World
from worlds.search import MentionSearch

MAX_CHOICES = 100


def worlds_in_reach(request: HttpRequest) -> QuerySet[World]:
    user = user_of(request)
    return World.objects.all() if user.is_superuser else worlds_of(user)


class CuratorAdmin(MentionSearch, InWorldAdmin):
    """An admin in which a curator may write to every world that they belong to."""

    def writable_worlds(self, request: HttpRequest) -> QuerySet[World]:
        return worlds_in_reach(request)


class IdFilter(admin.SimpleListFilter):
    """Filters by a related id. Django's own filter would list everybody's worlds and characters."""

    path: str

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() is None:
            return queryset
        return queryset.filter(**{self.path: _id(self.value())})

    def has_output(self) -> bool:
        return True


class WorldFilter(IdFilter):
    title, parameter_name, path = _("world"), "world", "simulation__world"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(world.pk), world.title) for world in worlds_in_reach(request)[:MAX_CHOICES]]


class ObserverFilter(IdFilter):
    title, parameter_name, path = _("observer"), "observer", "observer"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        worlds = worlds_in_reach(request)
        if chosen := request.GET.get(WorldFilter.parameter_name or ""):
            worlds = worlds.filter(pk=_id(chosen))
        characters = Node.objects.filter(world__in=worlds, kind=Node.Kind.CHARACTER)
        return [(str(node.pk), node.title) for node in characters[:MAX_CHOICES]]


def _id(text: str | None) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        return UUID(int=0)  # This matches nothing.
