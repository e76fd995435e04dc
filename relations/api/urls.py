from django.urls import include, path

from relations.api import views

of_relationship = [
    path("sessions", views.Conversations.as_view()),
    path("sessions/<path:session_id>", views.OneConversation.as_view()),
    path("memory-save", views.MemorySave.as_view()),
    path("sleep", views.Sleep.as_view()),
    path("vector", views.Vector.as_view()),
    path("layers", views.LayerVersions.as_view()),
    path("layers/<int:version>/restore", views.RestoreLayers.as_view()),
    path("context", views.RelationshipPrompt.as_view()),
]

urlpatterns = [
    path("relations", views.Relationships.as_view()),
    path("relations/<handle:counterpart>", views.OneRelationship.as_view()),
    path("relations/<handle:counterpart>/", include(of_relationship)),
]
