"""Lays out the graph of relationships between a world's characters."""

import math
from collections import Counter
from typing import Any

from django.db.models import Count

from characters.relationships.ties import StatedTie
from core.ui_language import interface_code
from memories.knowledge import Viewpoint, as_of
from relations.between_characters import Bond, bonds_of
from relations.charts import on_circle, point
from relations.layers import MARKED, manner
from relations.vector import START
from worlds.access import Visit
from worlds.models import Node

MAX_CHARACTERS = 14
RADIUS, CLEARANCE, BEND = 140, 24, 14


def graph_of(
    visit: Visit, character: Node, own: list[Bond], own_ties: dict[Node, StatedTie]
) -> dict[str, Any]:
    """Lay out the character, those closest to them, and then those who have witnessed the most."""
    chosen = list(dict.fromkeys([character, *(bond.other for bond in own), *own_ties]))
    if not visit.is_player:
        chosen = list(dict.fromkeys([*chosen, *_witnesses(visit, MAX_CHARACTERS - len(chosen))]))
    # Sorting by slug gives every character's tab the same layout.
    shown = sorted(chosen[:MAX_CHARACTERS], key=lambda node: node.slug)
    spots = {node: on_circle(n, len(shown), RADIUS) for n, node in enumerate(shown)}
    edges: list[dict[str, Any]] = []
    for node in [character] if visit.is_player else shown:
        bonds = own if node == character else bonds_of(Viewpoint.of(visit, node), visit.directory)
        if node == character:
            met = {bond.other for bond in own}
            bonds = [*own, *(Bond(other, []) for other in own_ties if other not in met)]
        for bond in bonds:
            if bond.other in spots:
                arrow = _arrow(spots[node], spots[bond.other])
                edges.append({"from": node, "to": bond.other, **arrow, **_edge_style(bond)})
    return {
        "nodes": [(node, point(*spot)) for node, spot in spots.items()],
        "edges": sorted(edges, key=lambda edge: edge["from"] == character),
        "ties": [
            (tie, _nearer(spots[tie.of], spots[other if tie.of == character else character]))
            for other, tie in own_ties.items()
            if other in spots
        ],
        "left_out": len(chosen) - len(shown),
    }


def _witnesses(visit: Visit, room: int) -> list[Node]:
    """Return the characters, busiest first. The count is skipped if none of them can be drawn."""
    cast = visit.directory.of_kind(Node.Kind.CHARACTER)
    if room <= 0:
        return cast
    witnessed = as_of(visit.simulation.remembrances.filter(via_narrator=False), visit.moment)
    busy = Counter(dict(witnessed.values_list("character").annotate(Count("pk"))))
    return sorted((node for node in cast if busy[node.pk]), key=lambda node: -busy[node.pk])


def _edge_style(bond: Bond) -> dict[str, Any]:
    vector = bond.course.vector
    lean = (vector["warmth"] + vector["trust"]) / 2 - START
    return {
        "tone": "even" if abs(lean) < MARKED / 3 else "warm" if lean > 0 else "cool",
        "width": min(5, 1 + len(bond.meetings).bit_length()),
        "manner": manner(bond.course, interface_code()),
    }


def _arrow(start: tuple[float, float], end: tuple[float, float]) -> dict[str, str]:
    """Return an SVG arrow that bends to one side, to leave room for the arrow back."""
    along = (complex(*end) - complex(*start)) / math.dist(start, end)
    aside = along * 1j
    tail = complex(*start) + along * CLEARANCE + aside * 5
    tip = complex(*end) - along * CLEARANCE + aside * 5
    middle, base = (tail + tip) / 2 + aside * BEND, tip - along * 9 + aside
    head = (tip, base + aside * 5, base - aside * 5)
    return {"path": f"M{_xy(tail)} Q{_xy(middle)} {_xy(base)}", "head": " ".join(map(_xy, head))}


def _nearer(one: tuple[float, float], other: tuple[float, float]) -> str:
    """Return where a tie is written: nearer to the one who is the sister, or serves."""
    return _xy(0.64 * complex(*one) + 0.36 * complex(*other))


def _xy(spot: complex) -> str:
    return str(point(spot.real, spot.imag))
