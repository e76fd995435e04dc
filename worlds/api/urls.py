from django.urls import path

from worlds.api import views

urlpatterns = [
    path("worlds", views.Worlds.as_view()),
    path("worlds/<handle:slug>", views.OneWorld.as_view()),
    path("worlds/<handle:slug>/calendar", views.WorldCalendar.as_view()),
    path("worlds/<handle:slug>/simulations/<handle:run>", views.OneSimulation.as_view()),
    path("worlds/<handle:slug>/members", views.Members.as_view()),
    path("worlds/<handle:slug>/members/<str:username>", views.Member.as_view()),
    path("nodes", views.Nodes.as_view()),
    path("nodes/<handle:slug>", views.OneNode.as_view()),
    path("nodes/<handle:slug>/scene", views.CurrentScene.as_view()),
]
