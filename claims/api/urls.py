from django.urls import path

from claims.api import claims, facts, queues

urlpatterns = [
    path("nodes/<handle:slug>/claims", claims.Claims.as_view()),
    path("nodes/<handle:slug>/claims-about", claims.ClaimsAbout.as_view()),
    path("nodes/<handle:slug>/facts", facts.Facts.as_view()),
    path("claims/<uuid:claim_id>", claims.OneClaim.as_view()),
    path("claims/<uuid:claim_id>/audits", claims.Audits.as_view()),
    path("claims/<uuid:claim_id>/similar", claims.SimilarClaims.as_view()),
    path("claims/<uuid:claim_id>/merge", claims.Merge.as_view()),
    path("worlds/<handle:slug>/conflicts", queues.Conflicts.as_view()),
    path("conflicts/<uuid:conflict_id>/resolve", queues.Resolve.as_view()),
    path("entries/<uuid:entry_id>/proposals", queues.Propose.as_view()),
    path("worlds/<handle:slug>/proposals", queues.Proposals.as_view()),
    path("proposals/<uuid:proposal_id>/review", queues.Review.as_view()),
]
