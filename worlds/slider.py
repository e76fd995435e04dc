"""What the time slider shows: where the reader is, and the chapters to jump to."""

from typing import Any

from django.db.models import Max

from worlds.access import Visit

MOST_CHAPTERS = 300


def slider_of(visit: Visit) -> dict[str, Any]:
    simulation, moment = visit.simulation, visit.moment
    turn = simulation.turns.filter(moment.passed).select_related("story", "scene").last()
    scenes = simulation.scenes.annotate(end=Max("turns__sequence")).filter(end__isnull=False)
    chapters = list(scenes.select_related("story").order_by("-end")[:MOST_CHAPTERS])[::-1]
    position = moment.turn if moment.turn is not None else turn.sequence if turn else 0
    return {
        "last": simulation.last_sequence,
        "position": min(position, simulation.last_sequence)
        if visit.is_past
        else simulation.last_sequence,
        "turn": turn,
        "chapters": chapters,
    }
