from django.urls import path

from worldream.play.api import views
from worldream.play.bonds import api as bonds
from worldream.play.history import api as history
from worldream.play.quests import api as quests
from worldream.play.quests.decisions import DECISIONS
from worldream.play.secrets import api as secrets
from worldream.play.speaking import api as speaking

urlpatterns = [
    path("worlds/<handle:slug>/clock", views.Clock.as_view()),
    path("nodes/<handle:slug>/entries", views.Entries.as_view()),
    path("nodes/<handle:slug>/reread", views.Reread.as_view()),
    path("nodes/<handle:slug>/context", views.Context.as_view()),
    path("nodes/<handle:slug>/relationships", bonds.Bonds.as_view()),
    path("nodes/<handle:slug>/relationships/<handle:other>", bonds.OneBond.as_view()),
    path(
        "nodes/<handle:slug>/relationships/<handle:other>/scenes/<int:scene_id>",
        bonds.SceneScore.as_view(),
    ),
    path("nodes/<handle:slug>/quests", quests.Quests.as_view()),
    path("nodes/<handle:slug>/quests/<uuid:quest_id>", quests.OneQuest.as_view()),
    path("nodes/<handle:slug>/quests/<uuid:quest_id>/complete", quests.Complete.as_view()),
    *(
        path(f"nodes/<handle:slug>/quests/<uuid:quest_id>/{name}", quests.Decide.as_view(status=to))
        for name, to in DECISIONS.items()
    ),
    path("entries/<uuid:entry_id>", views.Entry.as_view()),
    path("nodes/<handle:slug>/memories/<uuid:memory_id>/tell", views.Tell.as_view()),
    path("worlds/<handle:slug>/simulations", history.Simulations.as_view()),
    path("worlds/<handle:slug>/rewind", history.Rewind.as_view()),
    path("worlds/<handle:slug>/rewind/preview", history.RewindPreview.as_view()),
    path("entries/<uuid:entry_id>/preview", history.RetconPreview.as_view()),
    path("nodes/<handle:slug>/compare/<handle:run>", history.Comparison.as_view()),
    path("nodes/<handle:slug>/generate", speaking.Generate.as_view()),
    path("worlds/<handle:slug>/secrets", secrets.Secrets.as_view()),
    path("memory-atoms/<uuid:memory_id>/spread", secrets.SpreadOfSecret.as_view()),
    path("nodes/<handle:slug>/continuity", secrets.Slips.as_view()),
    path("entries/<uuid:entry_id>/continuity", secrets.Settlement.as_view()),
]
