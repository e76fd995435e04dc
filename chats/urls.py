from django.urls import include, path, re_path

from chats.gateway import api as gateway
from chats.page import views
from worlds.pages import WORLD

of_chats = [
    path("", views.latest, name="chats"),
    path("new/", views.chat, name="chat-new"),
    path("<int:scene_id>/", views.chat, name="chat"),
    path("<int:scene_id>/reply/", views.keep_reply),
    path("<int:scene_id>/<int:number>/", views.line),
]

urlpatterns = [
    path(f"{WORLD}characters/<handle:slug>/chat/", include(of_chats)),
    path("companions/assistant/chat/", views.with_assistant, name="assistant-chat"),
    # A base address that ends in a slash makes some clients send two.
    re_path(r"^v1//?models/?$", gateway.Models.as_view()),
    re_path(r"^v1//?chat/completions/?$", gateway.Completions.as_view()),
]
