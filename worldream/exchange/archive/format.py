from typing import Any

from django.db import models
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from core import limits
from core.parsing import require_at_most
from worldream.exchange.manuscript import Format, Manuscript, Unreadable
from worldream.exchange.readers.files import Zip, json_in, mapping, string, text_in
from worldream.models import Card, Persona
from worldream.play.history.tables import TABLES
from worlds.models import Node, Simulation, World

NAME, VERSION = "worldream-archive", 1
MANIFEST = "manifest.json"
# Each comes after those that it refers to by number, with the way from it to its world.
PATHS: dict[type[Model], str] = {
    World: "pk",
    Simulation: "world",
    Node: "world",
    Node.forks.through: "node__world",
    Card: "node__world",
    Persona: "world",
    **{model: f"{path}__world" for model, path in TABLES.items()},
}
# Caches, and what is worked out again after an import.
LEFT_OUT = {"embedding", "embedder", "model_tries", "nodes_version", "epoch", "revision"}
LEFT_OUT_OF = {"memories.mind": {"version"}}


def member_for(model: type[Model]) -> str:
    return f"tables/{model._meta.label_lower}.jsonl"


def fields_of(model: type[Model]) -> list[Any]:
    left_out = LEFT_OUT | LEFT_OUT_OF.get(model._meta.label_lower, set())
    return [field for field in model._meta.concrete_fields if field.name not in left_out]


def is_counted(model: type[Model]) -> bool:
    return isinstance(model._meta.pk, models.AutoField | models.BigAutoField)


def rows_of(world: World, model: type[Model]) -> QuerySet[Any]:
    return model._default_manager.filter(**{PATHS[model]: world.pk}).order_by("pk")


def manifest_of(packed: Zip) -> dict[str, Any]:
    return mapping(json_in(text_in(packed.read(MANIFEST))))


def is_archive(packed: Zip) -> bool:
    return manifest_of(packed).get("format") == NAME


def outline(packed: Zip) -> Manuscript:
    """What the preview shows. The rows are read when they are stored."""
    manifest = manifest_of(packed)
    if manifest.get("version") not in range(1, VERSION + 1):
        raise Unreadable(_("This archive is from a newer Worldream. Upgrade this one first."))
    manuscript = Manuscript(Format.ARCHIVE, string(manifest.get("title")))
    manuscript.rows = {
        table: count
        for table, count in mapping(manifest.get("rows")).items()
        if isinstance(count, int)
    }
    require_few_rows(max(manuscript.rows.values(), default=0))
    return manuscript


def require_few_rows(count: int) -> None:
    require_at_most(count, limits.ARCHIVE_ROWS, _("rows in one table"))
