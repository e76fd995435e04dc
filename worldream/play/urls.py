from django.urls import URLPattern, URLResolver, include, path

from worldream.play.bonds import views as bonds
from worldream.play.chat import views as chat
from worldream.play.history import views as history
from worldream.play.quests import views as quests
from worldream.play.secrets import views as secrets
from worldream.play.speaking import views as speaking
from worldream.play.views import entries, nodes, stories
from worlds.pages import WORLD

of_quests = [
    path("", quests.quest_list, name="quests"),
    path("<uuid:quest_id>/complete/", quests.complete, name="quest-complete"),
    path("<uuid:quest_id>/<slug:decision>/", quests.decide, name="quest-decide"),
]

of_relationships = [
    path("", bonds.bond_list, name="relationships"),
    path("<handle:other>/", bonds.detail, name="relationship"),
    path("<handle:other>/<int:scene_id>/", bonds.rescore, name="scene-rescore"),
]

of_chats = [
    path("", chat.latest, name="chats"),
    path("new/", chat.chat, name="chat-new"),
    path("<int:scene_id>/", chat.chat, name="chat"),
    path("<int:scene_id>/reply/", chat.keep_reply),
    path("<int:scene_id>/<int:number>/", chat.line),
]
in_world: list[URLPattern | URLResolver] = [
    path("", nodes.overview, name="world"),
    path("nodes/<handle:slug>/", nodes.node_page, name="node"),
    path("characters/<handle:slug>/", nodes.situation, name="character"),
    path("characters/<handle:slug>/quests/", include(of_quests)),
    path("characters/<handle:slug>/relationships/", include(of_relationships)),
    path("stories/<handle:slug>/", stories.story_page, name="story"),
    path("stories/<handle:slug>/scene/", stories.scene_edit, name="scene-edit"),
    path("stories/<handle:slug>/scene/new/", stories.scene_new, name="scene-new"),
    path("stories/<handle:slug>/reread/", stories.reread, name="story-reread"),
    path("stories/<handle:slug>/undo/", stories.undo_paste, name="paste-undo"),
    path("entries/<uuid:entry_id>/", entries.entry, name="entry"),
    path("entries/<uuid:entry_id>/edit/", entries.edit, name="entry-edit"),
    path("entries/<uuid:entry_id>/witness/", entries.witness, name="entry-witness"),
    path("entries/<uuid:entry_id>/delete/", entries.delete, name="entry-delete"),
    path("entries/<uuid:entry_id>/continuity/<uuid:memory_id>/", secrets.settle, name="slip"),
    path("characters/<handle:slug>/ask/", speaking.ask, name="ask"),
    path("characters/<handle:slug>/chat/", include(of_chats)),
    path("knowledge/", secrets.secret_list, name="secrets"),
    path("knowledge/<uuid:memory_id>/", secrets.secret_map, name="secret"),
    path("branch/<int:number>/", history.branch, name="branch"),
    path("branch/<int:number>/rewind/", history.rewind, name="rewind"),
    path("characters/<handle:slug>/compare/", history.comparison, name="compare"),
    path("characters/<handle:slug>/tell/<uuid:memory_id>/", entries.tell, name="memory-tell"),
]

urlpatterns = [
    path(WORLD, include(in_world)),
    path("companions/assistant/chat/", chat.with_assistant, name="assistant-chat"),
]
