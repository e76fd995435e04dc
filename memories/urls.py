from django.urls import include, path

from memories.views import edits, factions, time_skips
from worlds.pages import WORLD

of_character = [
    path("new/", edits.add, name="memory-new"),
    path("process/", time_skips.process, name="memory-process"),
    path("<uuid:memory_id>/edit/", edits.edit, name="memory-edit"),
    path("<uuid:memory_id>/forget/", edits.forget, name="memory-forget"),
    path("<uuid:memory_id>/share/", edits.share, name="memory-share"),
    path("<uuid:memory_id>/erase/", edits.erase, name="memory-erase"),
    path("<uuid:memory_id>/<slug:action>/", edits.act, name="memory-act"),
]

urlpatterns = [
    path(WORLD + "characters/<handle:slug>/memories/", include(of_character)),
    path(WORLD + "clock/", time_skips.clock, name="clock"),
    path(WORLD + "common-knowledge/", factions.knowledge, name="common-knowledge"),
    path(WORLD + "common-knowledge/<uuid:memory_id>/", factions.edit, name="lore-edit"),
    path(WORLD + "factions/<handle:slug>/members/", factions.members, name="faction-members"),
    path(WORLD + "factions/<handle:slug>/knowledge/", factions.knowledge, name="faction-knowledge"),
]
