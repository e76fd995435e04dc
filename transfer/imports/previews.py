"""Sums up what an import would bring, in counts and names, with none of the file's text."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from analysis.text.language_detection import detect
from analysis.text.words import normal_form
from transfer.imports import reimport
from transfer.imports.plan import Plan
from transfer.imports.renames import final_name
from transfer.manuscript import Format, Manuscript
from transfer.models import Import
from worlds.calendar import GREGORIAN
from worlds.directory import Directory
from worlds.models import Node, Simulation

TABLE_OF = {"nodes": "nodes", "entries": "entries", "memories": "memories", "beliefs": "claims"}


def name_key(name: str) -> str:
    return normal_form(name) or name


def by_name(nodes: Iterable[Node]) -> dict[tuple[str, str], Node]:
    """Index nodes by kind and name. A title outranks an alias, and similar names stay apart."""
    listed = list(nodes)
    aliases = {(node.kind, name_key(alias)): node for node in listed for alias in node.aliases}
    return aliases | {(node.kind, name_key(node.title)): node for node in listed}


def known_in(simulation: Simulation) -> dict[tuple[str, str], Node]:
    """Index a simulation's nodes by name. A thing that was imported as a character counts as one.

    Otherwise the next import would bring back a character whom the author has made a place.
    """
    known = by_name(Directory(simulation).nodes.values())
    done = Import.objects.filter(simulation__world=simulation.world_id, state=Import.State.DONE)
    for preview, choices in done.values_list("preview", "choices"):
        people = [f["name"] for f in preview.get("cast", ()) if f["kind"] == Node.Kind.CHARACTER]
        for name in [*people, *choices.get("add", ())]:
            key = name_key(final_name(choices.get("names", {}), name))
            if thing := known.get((Node.Kind.PLACE, key)) or known.get((Node.Kind.OBJECT, key)):
                known.setdefault((Node.Kind.CHARACTER, key), thing)
    return known


def takes_dates(simulation: Simulation | None) -> bool:
    """Tell whether to use a chat's dates. One of 2024 must not move a story set in 1203."""
    if simulation is None or simulation.is_real:
        return True
    written_here = simulation.turns.exclude(external_id__startswith="import:")
    is_ours = simulation.story_time is None or not written_here.exists()
    is_set_by_hand = simulation.clock_moves.exists()
    return is_ours and not is_set_by_hand and simulation.world.calendar is GREGORIAN


def _skipped(manuscript: Manuscript, simulation: Simulation | None) -> Counter[str]:
    if simulation is None or manuscript.format != Format.CHAT:
        return manuscript.skipped
    plan = Plan(manuscript, {}, {})
    edited = reimport.edited(plan, simulation, reimport.story_of(plan, simulation))
    reason = _("Messages edited since an earlier import. The story keeps its own wording")
    return manuscript.skipped + Counter({reason: len(edited)})


def mark_existing(
    preview: dict[str, Any], renames: Mapping[str, str], simulation: Simulation | None
) -> None:
    """Note for each member of the cast whether the world has someone of their final name."""
    known = known_in(simulation) if simulation else {}
    for figure in preview["cast"]:
        figure["exists"] = (figure["kind"], name_key(final_name(renames, figure["name"]))) in known


def preview_of(manuscript: Manuscript, simulation: Simulation | None) -> dict[str, Any]:
    plan = Plan(manuscript, {}, {})
    entries = [line.entry for line in plan.lines]
    lines = Counter(entry.speaker for entry in entries)
    counts = {
        "entries": len(entries),
        "scenes": len(plan.stretches) or len({entry.scene for entry in entries}),
        "lore": len(manuscript.lore),
        "memories": len(manuscript.memories),
        "suggestions": len(manuscript.offers),
    }
    if manuscript.format == Format.ARCHIVE:
        counts = {name: manuscript.rows.get(table, 0) for name, table in TABLE_OF.items()}
    is_dated, notes = any(entry.time is not None for entry in entries), list(manuscript.notes)
    if manuscript.sessions:
        counts["conversations"] = counts.pop("scenes")
        notes.append(_("It goes into your assistant's own world, and your relationship's history."))
    if time_steps := 0 if is_dated else sum(entry.passes is not None for entry in entries):
        note = ngettext(
            "Its narration lets time pass in %d place.",
            "Its narration lets time pass in %d places.",
            time_steps,
        )
        notes.append(note % time_steps)
    sample = " ".join(text[:100] for text in islice(manuscript.texts(), 30))
    skipped = _skipped(manuscript, simulation)
    return {
        "title": manuscript.title[:200],
        "language": detect(sample, "en").code,
        "counts": {name: count for name, count in counts.items() if count},
        "cast": [
            {
                "name": figure.name,
                "kind": figure.kind,
                "aliases": figure.aliases,
                "lines": lines[figure.name],
                "may_be": manuscript.likely_same.get(figure.name),
            }
            for figure in manuscript.figures.values()
        ],
        "skipped": [{"reason": reason, "count": count} for reason, count in skipped.items()],
        "notes": notes,
        "time_steps": time_steps,
        "model_calls": len(plan.stretches),
        "is_dated": is_dated,
        "takes_dates": is_dated and takes_dates(simulation),
    }
