"""Exports what one character knows at a moment, in the formats of other programs."""

from collections.abc import Callable
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from transfer.exporters import character_cards, dossiers, spreadsheets
from transfer.exporters.snapshot import CharacterSnapshot

CSV, JSON = "text/csv; charset=utf-8", "application/json"


class Export(NamedTuple):
    label: object
    purpose: object
    media_type: str
    write: Callable[[CharacterSnapshot], bytes]


EXPORTS = {
    "card.png": Export(
        _("Card, as a picture"),
        _("For SillyTavern, RisuAI and the like."),
        "image/png",
        character_cards.as_png,
    ),
    "card.json": Export(
        _("Card, as JSON"), _("The same, without the portrait."), JSON, character_cards.as_json
    ),
    "world-info.json": Export(
        _("World Info"), _("What they know, as a lorebook."), JSON, character_cards.as_world_info
    ),
    "dossier.md": Export(
        _("Dossier"),
        _("Memories, beliefs, skills and relationships, for reading."),
        "text/markdown; charset=utf-8",
        dossiers.as_markdown,
    ),
    "memories.csv": Export(
        _("Spreadsheet"), _("A row for each memory."), CSV, spreadsheets.memories
    ),
}
