from django.urls import URLPattern, URLResolver, include, path

from characters import views
from characters.memories import views as memories
from characters.quests import views as quests
from characters.relationships import views as relationships
from characters.replies import views as replies
from worlds.pages import WORLD

of_memories = [
    path("", memories.tiers, name="memories"),
    path("archive/", memories.archive, name="memory-archive"),
    path("timeline/", memories.timeline, name="memory-timeline"),
    path("history/", memories.history, name="memory-history"),
    path("search/", memories.search, name="memory-search"),
    path("traits/", memories.traits, name="memory-traits"),
    path("<uuid:memory_id>/", memories.detail, name="memory"),
]

of_quests = [
    path("", quests.quest_list, name="quests"),
    path("new/", quests.write, name="quest-new"),
    path("<uuid:quest_id>/complete/", quests.complete, name="quest-complete"),
    path("<uuid:quest_id>/<slug:decision>/", quests.decide, name="quest-decide"),
]

of_relationships = [
    path("", relationships.bond_list, name="relationships"),
    path("<handle:other>/", relationships.detail, name="relationship"),
    path("<handle:other>/<int:scene_id>/", relationships.rescore, name="scene-rescore"),
]

in_world: list[URLPattern | URLResolver] = [
    path("", views.overview, name="world"),
    path("nodes/<handle:slug>/", views.node_page, name="node"),
    path("characters/<handle:slug>/", views.situation, name="character"),
    path("characters/<handle:slug>/ask/", replies.ask, name="ask"),
    path("characters/<handle:slug>/memories/", include(of_memories)),
    path("characters/<handle:slug>/quests/", include(of_quests)),
    path("characters/<handle:slug>/relationships/", include(of_relationships)),
]

urlpatterns = [path(WORLD, include(in_world))]
