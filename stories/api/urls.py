from django.urls import path

from stories.api import views, waiting_time
from stories.branches import api as branches
from stories.continuity import api as continuity
from stories.corrections import api as corrections
from stories.review.api import Review
from stories.secrets import api as secrets

urlpatterns = [
    path("worlds/<handle:slug>/clock", views.Clock.as_view()),
    path("worlds/<handle:slug>/clock/waiting", waiting_time.WaitingTime.as_view()),
    path("worlds/<handle:slug>/clock/accept", waiting_time.Accept.as_view()),
    path("worlds/<handle:slug>/clock/take-back", waiting_time.TakeBack.as_view()),
    path("nodes/<handle:slug>/entries", views.Entries.as_view()),
    path("nodes/<handle:slug>/reread", views.Reread.as_view()),
    path("entries/<uuid:entry_id>", views.EntryDetail.as_view()),
    path("nodes/<handle:slug>/memories/<uuid:memory_id>/tell", views.Tell.as_view()),
    path("worlds/<handle:slug>/simulations", branches.Simulations.as_view()),
    path("worlds/<handle:slug>/rewind", branches.Rewind.as_view()),
    path("worlds/<handle:slug>/rewind/preview", branches.RewindPreview.as_view()),
    path("entries/<uuid:entry_id>/preview", branches.RetconPreview.as_view()),
    path("nodes/<handle:slug>/compare/<handle:run>", branches.CharacterComparison.as_view()),
    path("worlds/<handle:slug>/secrets", secrets.Secrets.as_view()),
    path("worlds/<handle:slug>/plot-secrets", secrets.PlotSecrets.as_view()),
    path("plot-secrets/<uuid:secret_id>", secrets.PlotSecret.as_view()),
    path("plot-secrets/<uuid:secret_id>/passages", secrets.SecretPassages.as_view()),
    path(
        "plot-secrets/<uuid:secret_id>/passages/<uuid:memory_id>",
        secrets.OneSecretPassage.as_view(),
    ),
    path("plot-secrets/<uuid:secret_id>/knowers", secrets.SecretKnowers.as_view()),
    path("memory-atoms/<uuid:memory_id>/spread", secrets.SpreadOfSecret.as_view()),
    path("nodes/<handle:slug>/continuity", continuity.ContinuityWarnings.as_view()),
    path("entries/<uuid:entry_id>/continuity", continuity.ResolveWarning.as_view()),
    path("nodes/<handle:slug>/review", Review.as_view()),
    path("nodes/<handle:slug>/merge", corrections.CharacterMerge.as_view()),
    path("nodes/<handle:slug>/split", corrections.CharacterSplit.as_view()),
    path("nodes/<handle:slug>/kind", corrections.CharacterKind.as_view()),
    path("nodes/<handle:slug>/scene/witnesses", corrections.SceneWitnesses.as_view()),
]
