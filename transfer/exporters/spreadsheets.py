"""Writes CSV that the importer can read again, and in which no cell can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _

from stories.models import Awareness
from stories.secrets.layout import overview_of
from stories.secrets.tracing import who_knows
from transfer.exporters.snapshot import CharacterSnapshot
from transfer.importers.spreadsheets import FORMULA
from worlds.directory import Directory
from worlds.models import Node
from worlds.moments import Moment


def memories(snapshot: CharacterSnapshot) -> bytes:
    viewpoint = snapshot.viewpoint
    header = "character memory date tier importance emotional_weight place tags event_type pinned"
    chapters = [snapshot.chapter(m.sequence, m.learned_at) for m in snapshot.memories]
    has_chapters = any(chapters)
    rows = (
        [
            _listing([viewpoint.character.title]),
            memory.full_text,
            "" if chapter else viewpoint.simulation.world.calendar.format(memory.learned_at),
            memory.tier,
            memory.importance,
            memory.emotional_weight,
            memory.place.title if memory.place else "",
            _listing(memory.tags),
            memory.event_type,
            "yes" if memory.pinned else "no",
            *([chapter] if has_chapters else []),
        ]
        for memory, chapter in zip(snapshot.memories, chapters, strict=True)
    )
    return _written(header.split() + (["chapter"] if has_chapters else []), rows)


def nodes(directory: Directory) -> bytes:
    listed = (node for node in directory.nodes.values() if node.kind != Node.Kind.STORY)
    rows = ([node.title, node.kind, _listing(node.aliases), node.description] for node in listed)
    return _written(["name", "kind", "aliases", "description"], rows)


def secrets(directory: Directory, moment: Moment) -> bytes:
    spreads = who_knows(list(directory.simulation.secrets.all()), directory, moment)
    grid = overview_of(spreads)
    rows = [
        [who or _("The reader"), *(k.standing.label for _s, k in row)] for who, row in grid["rows"]
    ]
    rows += [[who, *[Awareness.UNAWARE.label] * len(spreads)] for who in grid["unaware"]]
    return _written(["", *(directory.spell_out(spread.text) for spread in spreads)], rows)


def _listing(items: Iterable[str]) -> str:
    return ", ".join(f'"{item}"' if re.search("[,;|，、；]", item) else item for item in items)


def _written(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Write CSV with the BOM that Excel needs. Quoting keeps other separators inside a cell."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([header, *([_guarded(str(cell)) for cell in row] for row in rows)])
    return text.getvalue().encode("utf-8-sig")


def _guarded(cell: str) -> str:
    return f"'{cell}" if cell.lstrip("' \n").startswith(FORMULA) else cell
