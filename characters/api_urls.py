from django.urls import include, path

from characters.context.api import Context
from characters.memories import api as memories
from characters.quests import api as quests
from characters.quests.decisions import DECISIONS
from characters.relationships import api as relationships
from characters.replies.api import Generate

of_memories = [
    path("memories", memories.Memories.as_view()),
    path("memories/archive", memories.Archive.as_view()),
    path("memories/process", memories.Process.as_view()),
    path("memories/<uuid:memory_id>", memories.OneMemory.as_view()),
    path("memories/<uuid:memory_id>/restore", memories.Restore.as_view()),
    path("memories/<uuid:memory_id>/transitions", memories.Transitions.as_view()),
    path("memory-events", memories.MemoryEvents.as_view()),
    path("recall", memories.Recall.as_view()),
    path("situation", memories.Situation.as_view()),
]

urlpatterns = [
    path("nodes/<handle:slug>/", include(of_memories)),
    path("nodes/<handle:slug>/context", Context.as_view()),
    path("nodes/<handle:slug>/generate", Generate.as_view()),
    path("nodes/<handle:slug>/relationships", relationships.Bonds.as_view()),
    path("nodes/<handle:slug>/relationships/<handle:other>", relationships.OneBond.as_view()),
    path(
        "nodes/<handle:slug>/relationships/<handle:other>/scenes/<int:scene_id>",
        relationships.SceneScore.as_view(),
    ),
    path("nodes/<handle:slug>/quests", quests.Quests.as_view()),
    path("nodes/<handle:slug>/quests/<uuid:quest_id>", quests.OneQuest.as_view()),
    path("nodes/<handle:slug>/quests/<uuid:quest_id>/complete", quests.Complete.as_view()),
    *(
        path(f"nodes/<handle:slug>/quests/<uuid:quest_id>/{name}", quests.Decide.as_view(status=to))
        for name, to in DECISIONS.items()
    ),
]
