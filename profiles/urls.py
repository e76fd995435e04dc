from django.urls import path

from profiles import views

urlpatterns = [
    path("profiles/", views.overview, name="profiles"),
    path("profiles/hours/", views.hours_bar, name="hours-bar"),
    path("profiles/suggestions/<int:suggestion_id>/", views.decide, name="suggestion"),
    path("profiles/<slug:kind>/", views.edit, name="profile"),
    path("profiles/<slug:kind>/delete/", views.delete, name="profile-delete"),
]
