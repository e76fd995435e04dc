"""Builds the time slider, with the reader's position and the chapters to jump to."""

import json
from bisect import bisect_left
from typing import Any, NamedTuple

from django.db.models import OuterRef, Subquery
from django.utils.html import format_html_join
from django.utils.translation import gettext as _

from core.ui_language import interface_code
from worlds.access import Visit
from worlds.clock import time_before_skip
from worlds.models import Simulation, Turn

MOST_CHAPTERS = 300


class Stop(NamedTuple):
    turn: int
    label: str


def present_position(simulation: Simulation) -> int:
    """Return the slider's end, which is one past the last entry if a time skip followed it."""
    last = simulation.last_sequence
    return last + (time_before_skip(simulation, last) is not None)


def stops_of(visit: Visit) -> list[Stop]:
    """Return the slider's stops if it steps by chapter, as it does while no story has dates."""
    simulation, chapters = visit.simulation, visit.chapters.in_order
    if len(chapters) < 2 or simulation.turns.filter(is_timed=True, is_relative=False).exists():
        return []
    present = present_position(simulation)
    ends = {end: name for end, name, _scene in _scene_ends(visit) if end < present}
    ends |= {c.last: c.label(interface_code()) for c in chapters if c.last < present}
    return [
        Stop(0, _("Before the story")),
        *map(Stop._make, sorted(ends.items())),
        Stop(present, _("Now")),
    ]


def turning_points(visit: Visit) -> list[Stop]:
    """Return the start of the story, and the end of each chapter or scene."""
    ends = {end: name for end, name, _scene in _scene_ends(visit)}
    ends |= {chapter.last: chapter.label(interface_code()) for chapter in visit.chapters.in_order}
    return [Stop(0, _("Before the story")), *map(Stop._make, sorted(ends.items()))]


def slider_of(visit: Visit) -> dict[str, Any]:
    simulation, moment = visit.simulation, visit.moment
    turn = simulation.turns.filter(moment.passed).select_related("story", "scene").last()
    position = moment.turn if moment.turn is not None else turn.sequence if turn else 0
    present, stops = present_position(simulation), stops_of(visit)
    position = min(position, simulation.last_sequence) if visit.is_past else present
    stop = bisect_left(stops, position, key=lambda each: each.turn)
    if stops:
        options = [(end, n == stop, name) for n, (end, name) in enumerate(stops) if n]
    else:
        options = [
            (end, turn is not None and pk == turn.scene_id, name)
            for end, name, pk in _scene_ends(visit)
        ]
    shown = ((end, " selected" if is_here else "", name) for end, is_here, name in options)
    return {
        "last": present,
        "position": position,
        "turn": turn,
        "stop": stop,
        "label": _label(visit, stops, stop, position),
        "last_stop": len(stops) - 1,
        "labels": json.dumps([each.label for each in stops], ensure_ascii=False) if stops else "",
        # A template would take longer to render these than the rest of most pages.
        "chapters": format_html_join("", '<option value="{}"{}>{}</option>', shown),
    }


def _label(visit: Visit, stops: list[Stop], stop: int, position: int) -> str:
    """Return the slider's label. A past moment in the last chapter is not called "Now"."""
    chapter = visit.chapters.at(position) if stops and visit.is_past else None
    return chapter.label(interface_code()) if chapter else stops[stop].label if stops else ""


def _scene_ends(visit: Visit) -> list[tuple[int, str, int]]:
    """Return the last turn, name and id of the latest scenes. A chapter counts as one scene."""
    last = Turn.objects.filter(scene=OuterRef("pk")).order_by("-sequence").values("sequence")[:1]
    scenes = visit.simulation.scenes.annotate(end=Subquery(last)).filter(end__isnull=False)
    latest = scenes.order_by("-end").values_list("pk", "end", "name", "story__title")
    ends = []
    for pk, end, name, story in reversed(list(latest[:MOST_CHAPTERS])):
        chapter = visit.chapters.of_scene(pk)
        if chapter is None or chapter.last == end:
            ends.append((end, name or story, pk))
    return ends
