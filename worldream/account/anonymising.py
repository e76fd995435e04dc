"""Takes a user's name out of a world that outlasts their account."""

import re
from collections.abc import Callable
from itertools import filterfalse
from typing import Any

from django.db import models
from django.utils.translation import gettext as _

from core import notifications
from core.interface import written_in
from core.text.language import LETTER, plain
from memories.changes import touch_holders
from memories.models import MemoryAtom, Remembrance, Transition
from memories.services.embedding import owe_embedding
from worldream.models import Persona, Pitch
from worldream.play.history.tables import TABLES
from worlds.models import Node, World
from worlds.services.nodes import update_node
from worlds.slugs import free_slug

# In these, a name was put by Worldream. Elsewhere it was written by someone, and is their text.
GENERATED: dict[type[models.Model], tuple[str, ...]] = {
    Remembrance: ("context", "effects", "triggers"),
    Transition: ("before", "after"),
    Pitch: ("title", "hook"),
}
CODES = {"tier", "state", "reason", "category", "stance", "trait"}
TEXTS = (models.TextField, models.JSONField)


def anonymise(persona: Persona) -> None:
    """Rename the persona and the story of its chats. The caller holds the world's lock."""
    world, names = persona.world, {persona.user.username, persona.user.get_full_name()} - {""}
    with written_in(world.language):
        title = _free_title(world, _("Former member"))
        story_title = _("Chats with %s") % title
    if character := persona.character:
        old = re.compile(rf"(?<!{LETTER}){re.escape(character.title)}(?!{LETTER})")
        words = "|".join(map(re.escape, plain(character.title).split()))
        _rename(character, title, names)
        about = _rows(world, MemoryAtom).filter(involved=character)
        _replace(about, "keywords", re.compile(f"^(?:{words})$", re.IGNORECASE), character.slug)
        for model, fields in GENERATED.items():
            for field in fields:
                _replace(_rows(world, model), field, old, character.title)
    if story := persona.story:
        _rename(story, story_title, names)
        # A persona that was deleted earlier has left its name on its lines.
        story.turns.filter(former_speaker__in=names).update(former_speaker=title)
        attribution = re.compile(rf"^(?:{'|'.join(map(re.escape, names))})(?=[:：])")
        _replace(_rows(world, MemoryAtom).filter(speaker=None), "summary", attribution, title)
        _replace(_rows(world, Remembrance), "gist", attribution, title)
    touch_holders(_rows(world, Remembrance))
    for simulation in world.simulations.all():
        owe_embedding(simulation, user=None)


def _rename(node: Node, title: str, names: set[str]) -> None:
    """Its handle was made from the account's name, so that changes too, wherever it is written.

    A name that someone has given it since is the story's, and stays.
    """

    def is_theirs(text: str) -> bool:
        is_original = node.slug.startswith(free_slug(text, set(), fallback=node.kind))
        return is_original or any(name.casefold() in text.casefold() for name in names)

    title = title if is_theirs(node.title) else node.title
    update_node(node=node, title=title, aliases=list(filterfalse(is_theirs, node.aliases)))
    world, handle = node.world, re.compile(rf"{re.escape(node.handle)}(?![\w-])", re.IGNORECASE)
    node.slug = free_slug(title, set(world.nodes.values_list("slug", flat=True)), fallback="former")
    node.save(update_fields=["slug"])
    _replace(world.nodes.all(), "description", handle, node.handle)
    for model in TABLES:
        for field in model._meta.concrete_fields:
            if isinstance(field, TEXTS):
                _replace(_rows(world, model), field.name, handle, node.handle)
    notifications.withdraw(subjects=[node.pk])


def _free_title(world: World, title: str) -> str:
    """A name that two characters bear would name neither."""
    taken = set(world.nodes.filter(title__startswith=title).values_list("title", flat=True))
    titles = [title, *(f"{title} {number}" for number in range(2, len(taken) + 2))]
    return next(each for each in titles if each not in taken)


def _rows(world: World, model: type[models.Model]) -> models.QuerySet[Any]:
    return model._default_manager.filter(**{f"{TABLES[model]}__world": world})


def _replace(rows: models.QuerySet[Any], field: str, old: re.Pattern[str], new: str) -> None:
    changed = {
        pk: replaced
        for pk, value in rows.values_list("pk", field).iterator()
        if (replaced := _within(value, lambda text: old.sub(lambda _found: new, text))) != value
    }
    for pk, value in changed.items():
        rows.model._default_manager.filter(pk=pk).update(**{field: value})


def _within(value: Any, change: Callable[[str], str]) -> Any:
    """Change each text in a JSON value, except those that name a tier, a state or the like."""
    if isinstance(value, dict):
        return {k: v if k in CODES else _within(v, change) for k, v in value.items()}
    if isinstance(value, list):
        return [_within(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
