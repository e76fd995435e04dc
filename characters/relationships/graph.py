"""Lays out who stands how towards whom in a world."""

import math
from collections import Counter
from typing import Any

from django.db.models import Count

from core.ui_language import interface_code
from memories.knowledge import Viewpoint, stood
from relations.between_characters import Bond, bonds_of
from relations.charts import on_circle, point
from relations.layers import MARKED, manner
from relations.vector import START
from worlds.access import Visit
from worlds.models import Node

MOST_CHARACTERS = 14
RADIUS, CLEARANCE, BEND = 140, 24, 14


def graph_of(visit: Visit, character: Node, own: list[Bond]) -> dict[str, Any]:
    """The character, those closest to them, and then those who have witnessed the most."""
    chosen = [character, *(bond.other for bond in own)]
    if not visit.is_player:
        chosen = list(dict.fromkeys([*chosen, *_witnesses(visit, MOST_CHARACTERS - len(chosen))]))
    shown = sorted(chosen[:MOST_CHARACTERS], key=lambda node: node.slug)  # the same on every tab
    spots = {node: on_circle(n, len(shown), RADIUS) for n, node in enumerate(shown)}
    edges = [
        {"from": node, "to": bond.other, **_arrow(spots[node], spots[bond.other]), **_look(bond)}
        for node in shown
        if node == character or not visit.is_player
        for bond in (
            own if node == character else bonds_of(Viewpoint.of(visit, node), visit.directory)
        )
        if bond.other in spots
    ]
    return {
        "nodes": [(node, point(*spot)) for node, spot in spots.items()],
        "edges": sorted(edges, key=lambda edge: edge["from"] == character),
        "left_out": len(chosen) - len(shown),
    }


def _witnesses(visit: Visit, room: int) -> list[Node]:
    """Counting what each has witnessed is spared when there is no room to draw them anyway."""
    cast = visit.directory.of_kind(Node.Kind.CHARACTER)
    if room <= 0:
        return cast
    witnessed = stood(visit.simulation.remembrances.filter(via_narrator=False), visit.moment)
    busy = Counter(dict(witnessed.values_list("character").annotate(Count("pk"))))
    return sorted((node for node in cast if busy[node.pk]), key=lambda node: -busy[node.pk])


def _look(bond: Bond) -> dict[str, Any]:
    vector = bond.course.vector
    lean = (vector["warmth"] + vector["trust"]) / 2 - START
    return {
        "tone": "even" if abs(lean) < MARKED / 3 else "warm" if lean > 0 else "cool",
        "width": min(5, 1 + len(bond.meetings).bit_length()),
        "manner": manner(bond.course, interface_code()),
    }


def _arrow(start: tuple[float, float], end: tuple[float, float]) -> dict[str, str]:
    """Bent to one side, so that the way back has room beside it."""
    along = (complex(*end) - complex(*start)) / math.dist(start, end)
    aside = along * 1j
    tail = complex(*start) + along * CLEARANCE + aside * 5
    tip = complex(*end) - along * CLEARANCE + aside * 5
    middle, base = (tail + tip) / 2 + aside * BEND, tip - along * 9 + aside
    head = (tip, base + aside * 5, base - aside * 5)
    return {"path": f"M{_at(tail)} Q{_at(middle)} {_at(base)}", "head": " ".join(map(_at, head))}


def _at(spot: complex) -> str:
    return str(point(spot.real, spot.imag))
