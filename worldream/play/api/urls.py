from django.urls import path

from worldream.play.api import views

urlpatterns = [
    path("worlds/<handle:slug>/clock", views.Clock.as_view()),
    path("nodes/<handle:slug>/entries", views.Entries.as_view()),
    path("nodes/<handle:slug>/reread", views.Reread.as_view()),
    path("nodes/<handle:slug>/context", views.Context.as_view()),
    path("entries/<uuid:entry_id>", views.Entry.as_view()),
]
