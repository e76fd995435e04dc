"""Lays out a secret's spread as a grid of characters against time, and as a graph."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from claims.beliefs import Belief
from core.batches import in_batches
from memories.models import MemoryAtom, Remembrance
from stories.models import Awareness, SecretPassage
from stories.secrets.spread import How, Knower, Link, Spread, When
from worlds.directory import Directory
from worlds.models import Node

MAX_COLUMNS = 12
MAX_NODES = 60
WIDTH, PER_ROW, ROW_HEIGHT, RADIUS = 420, 5, 96, 19


class Cell(NamedTuple):
    standing: Awareness
    is_change: bool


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
    concerned = [k for k in (spread.reader, *spread.knowers) if k.changes or k.stated]
    return {
        "columns": moments,
        "rows": [(k, ground_of(k), _cells(k, moments)) for k in concerned],
        "unaware": [k.character for k in spread.knowers if k not in concerned],
        "legend": [each for each in Awareness if each is not Awareness.UNAWARE],
    }


def overview_of(spreads: Sequence[Spread]) -> dict[str, Any]:
    """Lay out secrets against the reader and the characters. Those who know most come first."""
    rows: dict[Node | None, list[tuple[Spread, Knower]]] = defaultdict(list)
    people = dict.fromkeys(knower.character for spread in spreads for knower in spread.knowers)
    for spread in spreads:
        knowers = {knower.character: knower for knower in (spread.reader, *spread.knowers)}
        for character in (None, *people):
            rows[character].append((spread, knowers.get(character) or Knower(character)))
    counts = {
        who: sum(bool(k.changes or k.stated) for _spread, k in row) for who, row in rows.items()
    }
    in_order = sorted(rows, key=lambda who: (who is not None, -counts[who], str(who)))
    return {
        "rows": [(who, rows[who]) for who in in_order if counts[who] or who is None],
        "unaware": [who for who in in_order if who and not counts[who]],
    }


class Ground(NamedTuple):
    label: str
    url: str


def ground_of(knower: Knower) -> Ground:
    """Return what their present standing rests on."""
    since = knower.since
    if any(stand.since == since for stand in knower.stated):
        return Ground(_("You said so"), "#stated")
    for stand in (*knower.beliefs, *knower.read):
        if stand.since == since and isinstance(stand.ground, Belief):
            return Ground(_("A belief"), stand.ground.claim.get_absolute_url())
        if (
            stand.since == since
            and isinstance(stand.ground, MemoryAtom)
            and stand.ground.event.turn
        ):
            return Ground(_("Read it"), stand.ground.event.turn.get_absolute_url())
    link = next((link for link in knower.links if link.since == since), knower.first)
    return Ground(how_label(link), link.memory.get_absolute_url()) if link else Ground("", "")


def with_witnesses(
    passages: Sequence[SecretPassage], directory: Directory
) -> list[tuple[SecretPassage, list[Node]]]:
    held = Remembrance.objects.filter(atom__in=[each.atom for each in passages], via_narrator=False)
    witnesses = defaultdict(list)
    for atom, character in held.order_by("character__title").values_list("atom", "character"):
        witnesses[atom].append(directory.nodes[character])
    return [(each, witnesses[each.atom.pk]) for each in passages]


def _cells(knower: Knower, moments: list[When]) -> list[Cell]:
    standings = [knower.standing_at(when) for when in moments]
    pairs = zip([Awareness.UNAWARE, *standings], standings, strict=False)
    return [Cell(now, now is not before) for before, now in pairs]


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
