from django.urls import include, path

from relations import views
from worlds.pages import WORLD

ASSISTANT = "companions/assistant/"
CHARACTER = f"companions/{WORLD}<handle:slug>/"

of_relationship = [
    path("memory-save/", views.memory_save),
    path("sleep/", views.condense),
    path("layers/", views.edit_layers),
    path("layers/<int:version>/restore/", views.restore),
    path("conversations/<int:conversation_id>/", views.rescore),
    path("conversations/<int:conversation_id>/delete/", views.delete_conversation),
    path("delete/", views.delete),
]

urlpatterns = [
    path("companions/", views.companions, name="companions"),
    path("companions/<uuid:relationship_id>/delete/", views.delete, name="companion-delete"),
    path(ASSISTANT, views.detail, name="companion-assistant"),
    path(ASSISTANT, include(of_relationship)),
    path(CHARACTER, views.detail, name="companion-character"),
    path(CHARACTER, include(of_relationship)),
]
