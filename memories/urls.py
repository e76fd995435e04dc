from django.urls import include, path

from memories.views import aging, browsing, editing, factions, traits
from worlds.pages import WORLD

of_character = [
    path("", browsing.tiers, name="memories"),
    path("archive/", browsing.archive, name="memory-archive"),
    path("timeline/", browsing.timeline, name="memory-timeline"),
    path("history/", browsing.history, name="memory-history"),
    path("search/", browsing.search, name="memory-search"),
    path("traits/", traits.traits, name="memory-traits"),
    path("new/", editing.add, name="memory-new"),
    path("process/", aging.process, name="memory-process"),
    path("<uuid:memory_id>/", browsing.detail, name="memory"),
    path("<uuid:memory_id>/edit/", editing.edit, name="memory-edit"),
    path("<uuid:memory_id>/forget/", editing.forget, name="memory-forget"),
    path("<uuid:memory_id>/share/", editing.share, name="memory-share"),
    path("<uuid:memory_id>/erase/", editing.erase, name="memory-erase"),
    path("<uuid:memory_id>/<slug:action>/", editing.act, name="memory-act"),
]

urlpatterns = [
    path(WORLD + "characters/<handle:slug>/memories/", include(of_character)),
    path(WORLD + "clock/", aging.clock, name="clock"),
    path(WORLD + "common-knowledge/", factions.knowledge, name="common-knowledge"),
    path(WORLD + "common-knowledge/<uuid:memory_id>/", factions.edit, name="lore-edit"),
    path(WORLD + "factions/<handle:slug>/members/", factions.members, name="faction-members"),
    path(WORLD + "factions/<handle:slug>/knowledge/", factions.knowledge, name="faction-knowledge"),
]
