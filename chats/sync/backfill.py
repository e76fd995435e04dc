"""Builds transcripts for chats that were stored with each line's mark in its `external_id`.

A migration calls this with its own models, and so does the import of an archive of that time.
"""

import re
from itertools import groupby
from typing import Any

from django.db.models import QuerySet

_MARKED = re.compile(r"(?P<line>(?P<mark>[uas][0-9a-f]{20})\.[0-9a-f]{12})\.\d+/(?P<parts>\d+)")


def index_chats(personas: QuerySet[Any], turn_model: Any, transcript_model: Any) -> None:
    turns = turn_model.objects.using(personas.db)
    transcripts = transcript_model.objects.using(personas.db)
    for persona in personas.exclude(story=None):
        rows = turns.filter(story=persona.story_id).order_by("scene_id", "sequence")
        found = rows.values_list("simulation", "scene", "pk", "external_id")
        marked = [(*row, match) for *row, text in found if (match := _MARKED.fullmatch(text))]
        for (simulation, scene), of_scene in groupby(marked, lambda row: row[:2]):
            chat = transcripts.create(simulation_id=simulation, scene_id=scene, persona=persona)
            lines = groupby(of_scene, lambda row: row[3].group("line", "mark", "parts"))
            for number, ((_key, mark, parts), its) in enumerate(lines, start=1):
                line = chat.lines.create(number=number, mark=mark, parts=int(parts))
                line.turns.add(*(row[2] for row in its))
            chat.lines.filter(turns__memory_erased=True).update(removal="erased")
