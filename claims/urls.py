from django.urls import include, path

from claims.views import beliefs, queues
from worlds.pages import WORLD

of_character = [
    path("beliefs/", beliefs.belief_list, name="beliefs"),
    path("beliefs/new/", beliefs.add, name="belief-new"),
    path("beliefs/<uuid:claim_id>/", beliefs.detail, name="belief"),
    path("beliefs/<uuid:claim_id>/edit/", beliefs.edit, name="belief-edit"),
    path("beliefs/<uuid:claim_id>/erase/", beliefs.erase, name="belief-erase"),
    path("beliefs/<uuid:claim_id>/<slug:action>/", beliefs.act, name="belief-act"),
    path("conflicts/<uuid:conflict_id>/", queues.conflict_page, name="conflict"),
]

urlpatterns = [
    path(WORLD + "characters/<handle:slug>/", include(of_character)),
    path(WORLD + "review/", queues.review_page, name="review"),
    path(WORLD + "review/<uuid:proposal_id>/", queues.decide, name="proposal-decide"),
]
