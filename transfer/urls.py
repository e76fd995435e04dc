from django.urls import path

from transfer import views
from worlds.pages import WORLD

urlpatterns = [
    path("imports/", views.drop_zone, name="imports"),
    path("imports/<uuid:import_id>/", views.one_import, name="import"),
    path("portraits/<uuid:node_id>.png", views.portrait, name="portrait"),
    path(f"{WORLD}archive/", views.archive, name="archive"),
    path(f"{WORLD}cast.csv", views.cast, name="cast"),
    path(f"{WORLD}knowledge/secrets.csv", views.secrets, name="secrets-export"),
    path(f"{WORLD}characters/<handle:slug>/export/", views.exports, name="exports"),
    path(f"{WORLD}characters/<handle:slug>/export/<str:export>", views.export, name="export"),
]
