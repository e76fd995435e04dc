from django.urls import include, path, re_path

from chats.gateway import api as gateway
from chats.gateway.views import clients
from chats.mcp.http import McpEndpoint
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
    path("clients/", clients, name="clients"),
    re_path(r"^mcp/?$", McpEndpoint.as_view()),
    # A base address that ends in a slash makes some clients send two.
    re_path(r"^v1//?models/?$", gateway.Models.as_view()),
    re_path(r"^v1//?chat/completions/?$", gateway.Completions.as_view()),
]
