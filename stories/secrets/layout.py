"""Lays out a secret's spread as a grid of characters against time, and as a graph."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from core.batches import in_batches
from stories.secrets.spread import Awareness, How, Knower, Link, Spread, When
from worlds.models import Node

MAX_COLUMNS = 12
MAX_NODES = 60
WIDTH, PER_ROW, ROW_HEIGHT, RADIUS = 420, 5, 96, 19


class Cell(NamedTuple):
    standing: Awareness
    label: str
    is_change: bool


def standing_label(standing: Awareness) -> str:
    return {
        Awareness.KNOWS: _("Knows"),
        Awareness.OTHERWISE: _("Believes otherwise"),
        Awareness.FORGOTTEN: _("Has forgotten"),
        Awareness.UNAWARE: _("Does not know"),
    }[standing]


def how_label(link: Link) -> str:
    if link.source is None and link.how in (How.TOLD, How.STANDING):
        return _("Was told") if link.how is How.TOLD else _("Common knowledge")
    label = {
        How.EXPERIENCED: _("Lived it"),
        How.SAW: _("Saw it"),
        How.SAID: _("Said it"),
        How.HEARD: _("Heard %(name)s say it"),
        How.TOLD: _("Told by %(name)s"),
        How.DREAMED: _("Dreamed it"),
        How.STANDING: _("Known within %(name)s"),
    }[link.how]
    if link.is_false and link.source:
        label = _("Misled by %(name)s")
    return label % {"name": link.source}


def grid_of(spread: Spread) -> dict[str, Any]:
    moments = spread.moments
    if len(moments) > MAX_COLUMNS:  # Sample them evenly, including the first and the last.
        last = len(moments) - 1
        moments = [moments[n * last // (MAX_COLUMNS - 1)] for n in range(MAX_COLUMNS)]
    concerned = [k for k in spread.knowers if k.links or k.dissent]
    return {
        "columns": moments,
        "rows": [(k, k.first and how_label(k.first), _cells(k, moments)) for k in concerned],
        "unaware": [k.character for k in spread.knowers if k not in concerned],
        "legend": [(standing, standing_label(standing)) for standing in Awareness],
    }


def _cells(knower: Knower, moments: list[When]) -> list[Cell]:
    standings = [knower.standing_at(when) for when in moments]
    pairs = zip([Awareness.UNAWARE, *standings], standings, strict=False)
    return [Cell(now, standing_label(now), now is not before) for before, now in pairs]


def graph_of(spread: Spread) -> dict[str, Any]:
    """Lay out the event at the top, its witnesses below it, and those they told below them."""
    depths: dict[Node | None, int] = {None: 0}
    links: dict[tuple[Node | None, Node, bool], Link] = {}
    for link in spread.links:
        hearer = link.memory.character
        is_echo = link.source is None and hearer in depths  # They only said what they knew.
        if not is_echo and (hearer in depths or len(depths) <= MAX_NODES):
            depths.setdefault(hearer, depths.setdefault(link.source, 1) + 1)
            links.setdefault((link.source, hearer, link.is_false), link)
    spots = _positions(depths)
    standings = {knower.character: knower.standing for knower in spread.knowers}
    return {
        "width": WIDTH,
        "height": round(max(spot.imag for spot in spots.values())) + 46,
        "origin": _xy(spots[None]),
        "nodes": [(n, _xy(p), standings.get(n, Awareness.KNOWS)) for n, p in spots.items() if n],
        "edges": [
            {"link": link, "label": how_label(link), **_arrow(spots[source], spots[to], is_false)}
            for (source, to, is_false), link in links.items()
        ],
    }


def _positions(depths: dict[Node | None, int]) -> dict[Node | None, complex]:
    layers = defaultdict(list)
    for node, depth in depths.items():
        layers[depth].append(node)
    rows = [row for depth in sorted(layers) for row in in_batches(layers[depth], PER_ROW)]
    return {
        node: complex(WIDTH * (place + 0.5) / len(row), 22 + number * ROW_HEIGHT)
        for number, row in enumerate(rows)
        for place, node in enumerate(row)
    }


def _arrow(start: complex, end: complex, is_false: bool) -> dict[str, str]:
    """Return an SVG arrow that starts below a name, and bends unless it ends in the next row."""
    is_next = 0 < end.imag - start.imag <= ROW_HEIGHT
    start += (RADIUS + 19) * 1j if end.imag > start.imag and start.imag > 22 else 0
    along = (end - start) / abs(end - start)
    bend = (0 if is_next else 46) + (22 if is_false else 0)
    middle = (start + end) / 2 + along * 1j * bend
    inward, outward = (end - middle) / abs(end - middle), (middle - start) / abs(middle - start)
    tip = end - inward * (RADIUS + 3)
    base, tail = tip - inward * 8, start + outward * (0 if end.imag > start.imag > 22 else RADIUS)
    head = (tip, base + inward * 4j, base - inward * 4j)
    return {"path": f"M{_xy(tail)} Q{_xy(middle)} {_xy(base)}", "head": " ".join(map(_xy, head))}


def _xy(spot: complex) -> str:
    return f"{spot.real:.1f},{spot.imag:.1f}"
