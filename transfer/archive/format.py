from typing import Any

from django.db import models
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from chats.models import Persona
from core import limits
from core.input_limits import require_at_most
from stories.branches.tables import TABLES
from transfer.archive import version_1
from transfer.archive.tables import NAMES
from transfer.importers.files import Zip, json_in, mapping, string, text_in
from transfer.manuscript import Format, Manuscript, Unreadable
from transfer.models import Card
from worlds.models import Node, Simulation, World

NAME, VERSION = "worldream-archive", 2
MANIFEST = "manifest.json"
# These lookups lead from a table to its world. Other tables get there through their simulation.
PATHS: dict[type[Model], str] = {
    World: "pk",
    Simulation: "world",
    Node: "world",
    Node.forks.through: "node__world",
    Card: "node__world",
    Persona: "world",
}
# These fields are caches, or are worked out again after an import.
LEFT_OUT = {
    *("analysis", "analysis_version", "embedding", "embedder", "model_tries"),
    *("nodes_version", "epoch", "revision"),
}
LEFT_OUT_OF = {"minds": {"version"}}


def member_for(model: type[Model], version: int = VERSION) -> str:
    name = NAMES[model]
    return f"tables/{version_1.TABLES.get(name, name) if version == 1 else name}.jsonl"


def fields_of(model: type[Model]) -> list[Any]:
    left_out = LEFT_OUT | LEFT_OUT_OF.get(NAMES[model], set())
    return [field for field in model._meta.concrete_fields if field.name not in left_out]


def is_counted(model: type[Model]) -> bool:
    return isinstance(model._meta.pk, models.AutoField | models.BigAutoField)


def rows_of(world: World, model: type[Model]) -> QuerySet[Any]:
    path = PATHS.get(model) or f"{TABLES[model]}__world"
    return model._default_manager.filter(**{path: world.pk}).order_by("pk")


def manifest_of(packed: Zip) -> dict[str, Any]:
    return mapping(json_in(text_in(packed.read(MANIFEST))))


def outline(packed: Zip) -> Manuscript:
    """Read what the preview shows from the manifest. The rows are read when they are stored."""
    manifest = manifest_of(packed)
    if manifest.get("version") not in range(1, VERSION + 1):
        raise Unreadable(_("This archive is from a newer Worldream. Upgrade this one first."))
    manuscript = Manuscript(Format.ARCHIVE, string(manifest.get("title")))
    renamed = {old: new for new, old in version_1.TABLES.items() if manifest["version"] == 1}
    manuscript.rows = {
        renamed.get(table, table): count
        for table, count in mapping(manifest.get("rows")).items()
        if isinstance(count, int)
    }
    largest = max(manuscript.rows.values(), default=0)
    require_at_most(largest, limits.ARCHIVE_ROWS, _("rows in one table"))
    return manuscript
