"""Reads an import's file with the calendar and the characters of its target world."""

from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from core.embedder import reading_model
from core.errors import Conflict
from transfer.importers import format_detection
from transfer.imports.plan import Plan
from transfer.imports.previews import by_name, name_key
from transfer.manuscript import Figure, Format, LoreEntry, Manuscript, Options
from transfer.models import Import
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node


def manuscript_of(source: Import, visit: Visit | None) -> Manuscript:
    chosen, user = source.choices, source.user
    given = {name: chosen[name] for name in ("format", "hidden", "character") if name in chosen}
    given |= {"calendar": visit.world.calendar, "now": visit.now} if visit else {}
    path = PurePosixPath(source.name)
    given["ending"] = path.suffix.lower()
    given["encoder"] = reading_model(wait=True)
    options = Options(path.stem, user.get_full_name() or user.username, **given)
    try:
        with source.path.open("rb") as file:
            manuscript = format_detection.read(file, options)
    except FileNotFoundError:
        detail = _("The file is no longer here. Upload it again.")
        raise Conflict(detail, code="file_gone") from None
    if visit and manuscript.format == Format.PROSE:
        _use_known_characters(manuscript, Directory(visit.simulation))
    if manuscript.format == Format.LOREBOOK:
        _drop_blind_exclusions(Plan(manuscript, chosen, {}), visit)
    return manuscript


def _drop_blind_exclusions(plan: Plan, visit: Visit | None) -> None:
    """Drop lore that excludes someone who cannot be found, as it might reach exactly them."""
    manuscript = plan.manuscript
    known = by_name(Directory(visit.simulation).nodes.values()) if visit else {}

    def is_blind(entry: LoreEntry) -> bool:
        shut_out = (("character", name_key(plan.target(name))) for name in entry.holders or ())
        return entry.is_for_others and any(key not in known for key in shut_out)

    reason = _("Lore that is kept from someone whom this world lacks. Give them their name here")
    manuscript.skip(reason, sum(map(is_blind, manuscript.lore)))
    manuscript.lore = [entry for entry in manuscript.lore if not is_blind(entry)]


def _use_known_characters(manuscript: Manuscript, directory: Directory) -> None:
    """Use the world's own characters in place of the guessed ones that share their names."""
    found = (node for text in manuscript.texts() for node in directory.names.things_in(text))
    for node in dict.fromkeys(node for node in found if node.is_character):
        alike = [
            manuscript.figures.pop(name)
            for name, figure in list(manuscript.figures.items())
            if _node_of(figure, directory) == node
        ]
        manuscript.known_as |= {figure.name: node.title for figure in alike}
        names = (name for figure in alike for name in (figure.name, *figure.aliases))
        own = [name for name in names if directory.names.lookup(name) is None]
        figure = manuscript.figure(node.title)
        figure.aliases = list(dict.fromkeys([*node.aliases, *own]))
        figure.gender = alike[0].gender if alike else figure.gender


def _node_of(figure: Figure, directory: Directory) -> Node | None:
    return next(filter(None, map(directory.names.lookup, [figure.name, *figure.aliases])), None)
