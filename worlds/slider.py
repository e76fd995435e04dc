"""Builds the time slider, with the reader's position and the chapters to jump to."""

from typing import Any

from django.db.models import OuterRef, Subquery
from django.utils.html import format_html_join

from worlds.access import Visit
from worlds.clock import time_before_skip
from worlds.models import Simulation, Turn

MOST_CHAPTERS = 300


def present_position(simulation: Simulation) -> int:
    """Return the slider's end, which is one past the last entry if a time skip followed it."""
    last = simulation.last_sequence
    return last + (time_before_skip(simulation, last) is not None)


def slider_of(visit: Visit) -> dict[str, Any]:
    simulation, moment = visit.simulation, visit.moment
    turn = simulation.turns.filter(moment.passed).select_related("story", "scene").last()
    last = Turn.objects.filter(scene=OuterRef("pk")).order_by("-sequence").values("sequence")[:1]
    scenes = simulation.scenes.annotate(end=Subquery(last)).filter(end__isnull=False)
    latest = scenes.order_by("-end").values_list("pk", "end", "name", "story__title")
    options = (
        (end, " selected" if turn and pk == turn.scene_id else "", name or story)
        for pk, end, name, story in reversed(list(latest[:MOST_CHAPTERS]))
    )
    position = moment.turn if moment.turn is not None else turn.sequence if turn else 0
    present = present_position(simulation)
    return {
        "last": present,
        "position": min(position, simulation.last_sequence) if visit.is_past else present,
        "turn": turn,
        # A template would take longer to render these than the rest of most pages.
        "chapters": format_html_join("", '<option value="{}"{}>{}</option>', options),
    }
