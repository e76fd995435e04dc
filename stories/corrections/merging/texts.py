"""Rewrites the stored texts and values that name the dropped character."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import JSONField, Q, QuerySet, TextField

from analysis.text.language import CODES
from analysis.text.names import NameBook, NamedEntity, replace_mentions
from core import limits
from core.bulk_writes import update_each
from memories.attribution import speech
from memories.models import MemoryAtom, Remembrance, Transition
from memories.models.atoms import Embedded
from skills.models import Revision
from stories.branches.tables import TABLES
from worlds.models import Node, World

Rewrite = Callable[[str], str]


def handle_rewriter(keep: Node, drop: Node) -> Rewrite:
    """Return a function that replaces the dropped `@handle`, but no longer one that begins so."""
    names = NameBook(NamedEntity(node, node.slug, node.title) for node in keep.world.nodes.all())

    def rewrite(text: str) -> str:
        found = (mention for mention in names.handles(text) if mention.thing == drop)
        return replace_mentions(text, found, lambda _node: keep.handle)

    return rewrite


def rewrite_handles(world: World, rewrite: Rewrite) -> None:
    tables = [m._base_manager.filter(**{f"{path}__world": world}) for m, path in TABLES.items()]
    for rows in [*tables, world.nodes.all(), World.objects.filter(pk=world.pk)]:
        if names := [field.name for field in rows.model._meta.fields if _holds_prose(field)]:
            marked = Q(*((f"{name}__icontains", "@") for name in names), _connector=Q.OR)
            _rewrite(rows.filter(marked), names, rewrite)


def rewrite_attributions(keep: Node, drop: Node) -> None:
    """Put the kept name before the dropped character's lines, also in each memory's history."""
    prefixes = {speech(drop.title, "", code): speech(keep.title, "", code) for code in CODES}
    rewrite = partial(_with_prefix, prefixes)
    _rewrite(MemoryAtom.objects.filter(speaker=drop), ["summary"], rewrite)
    held = Remembrance.objects.filter(atom__speaker=drop)
    _rewrite(held.exclude(wording="", gist=""), ["wording", "gist"], rewrite)
    _rewrite(Transition.objects.filter(remembrance__in=held), ["before", "after"], rewrite)


def rewrite_ids(keep: Node, drop: Node) -> None:
    """Replace the id and the slug where they are stored without a foreign key."""
    old, new = drop.pk.hex, keep.pk.hex
    for model, name in [
        (Remembrance, "unnamed"),
        (Transition, "before"),
        (Transition, "after"),
        (Revision, "before"),
    ]:
        found = {f"{TABLES[model]}__world": keep.world, f"{name}__icontains": old}
        _rewrite(model._base_manager.filter(**found), [name], lambda text: text.replace(old, new))
    appraised = MemoryAtom.objects.filter(simulation__world=keep.world)
    for atom in appraised.filter(appraisal__has_key="participants").only("appraisal"):
        if drop.slug in (slugs := set(atom.appraisal["participants"])):
            atom.appraisal["participants"] = sorted(slugs - {drop.slug} | {keep.slug})
            atom.save(update_fields=["appraisal"])


def _holds_prose(field: Any) -> bool:
    is_long = isinstance(field, TextField) or field.max_length == limits.STATEMENT
    return isinstance(field, JSONField) or (is_long and field.editable)


def _with_prefix(prefixes: dict[str, str], text: str) -> str:
    old = next((prefix for prefix in prefixes if text.startswith(prefix)), None)
    return text if old is None else prefixes[old] + text.removeprefix(old)


def _rewrite(rows: QuerySet[Any], names: list[str], rewrite: Rewrite) -> None:
    """Save the rows whose values change. They lose their vectors, which were of the old words."""
    stale: dict[str, Any] = {}
    if issubclass(rows.model, Embedded):
        stale = {"embedding": None, "embedder": ""}
    changed = []
    for pk, *old in rows.values_list("pk", *names):
        if (new := [_rewritten(value, rewrite) for value in old]) != old:
            changed.append(rows.model(pk=pk, **dict(zip(names, new, strict=True)), **stale))
    update_each(rows.model, changed, [*names, *stale])


def _rewritten(value: Any, rewrite: Rewrite) -> Any:
    if isinstance(value, dict):
        return {key: _rewritten(item, rewrite) for key, item in value.items()}
    if isinstance(value, list):
        items = [_rewritten(item, rewrite) for item in value]
        # A list that named both characters names the kept one once.
        return value if items == value else [x for n, x in enumerate(items) if x not in items[:n]]
    return rewrite(value) if isinstance(value, str) else value
