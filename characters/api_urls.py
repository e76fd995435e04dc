from django.urls import include, path

from characters.context.api import CharacterContext
from characters.memories import api as memories
from characters.quests import api as quests
from characters.quests.decisions import DECISIONS
from characters.relationships import api as relationships
from characters.replies.api import Generate

of_character = [
    path("memories", memories.Memories.as_view()),
    path("memories/archive", memories.MemoryArchive.as_view()),
    path("memories/process", memories.Process.as_view()),
    path("memories/<uuid:memory_id>", memories.OneMemory.as_view()),
    path("memories/<uuid:memory_id>/restore", memories.Restore.as_view()),
    path("memories/<uuid:memory_id>/transitions", memories.Transitions.as_view()),
    path("memory-events", memories.MemoryEvents.as_view()),
    path("recall", memories.Recall.as_view()),
    path("situation", memories.CurrentSituation.as_view()),
    path("context", CharacterContext.as_view()),
    path("generate", Generate.as_view()),
    path("relationships", relationships.Bonds.as_view()),
    path("relationships/<handle:other>", relationships.OneBond.as_view()),
    path("relationships/<handle:other>/scenes/<int:scene_id>", relationships.Rescore.as_view()),
    path("quests", quests.Quests.as_view()),
    path("quests/<uuid:quest_id>", quests.OneQuest.as_view()),
    path("quests/<uuid:quest_id>/complete", quests.Complete.as_view()),
    *(
        path(f"quests/<uuid:quest_id>/{name}", quests.Decide.as_view(status=status))
        for name, status in DECISIONS.items()
    ),
]

urlpatterns = [path("nodes/<handle:slug>/", include(of_character))]
