from django.urls import include, path

from memories.api import atoms, factions, traits

of_character = [
    path("memory-traits", traits.MemoryTraits.as_view()),
    path("states", traits.States.as_view()),
    path("reactions", traits.Reactions.as_view()),
]

urlpatterns = [
    path("nodes/<handle:slug>/", include(of_character)),
    path("nodes/<handle:slug>/members", factions.FactionMembers.as_view()),
    path("nodes/<handle:slug>/members/<handle:other>", factions.FactionMember.as_view()),
    path("nodes/<handle:slug>/knowledge", factions.FactionKnowledge.as_view()),
    path("nodes/<handle:slug>/knowledge/<uuid:memory_id>", factions.FactionWithdrawal.as_view()),
    path("worlds/<handle:slug>/knowledge", factions.CommonKnowledge.as_view()),
    path("worlds/<handle:slug>/knowledge/<uuid:memory_id>", factions.CommonWithdrawal.as_view()),
    path("memory-atoms", atoms.Atoms.as_view()),
    path("memory-atoms/<uuid:memory_id>", atoms.Atom.as_view()),
    path("memory-atoms/<uuid:memory_id>/characters", atoms.Holders.as_view()),
]
