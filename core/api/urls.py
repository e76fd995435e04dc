from django.urls import path

from core.api import views

urlpatterns = [
    path("status", views.Status.as_view()),
    path("progress/<uuid:watch>", views.Progress.as_view()),
    path("notifications", views.Notifications.as_view()),
    path("notifications/read", views.NotificationsRead.as_view()),
]
