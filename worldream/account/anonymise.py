"""Takes a user's name out of a world that outlasts their account."""

import re
from collections.abc import Callable
from functools import partial
from itertools import filterfalse
from typing import Any

from django.db import models
from django.utils.translation import gettext as _

from analysis.text.language import language, plain
from characters.models import QuestWording
from chats.models import Persona
from core import notifications
from core.ui_language import written_in
from memories.analyses import UNANALYSED
from memories.attribution import renamer
from memories.changes import touch_holders
from memories.models import Event, MemoryAtom, Remembrance, Statement, Transition
from memories.services.analysis_backfill import enqueue_analysis
from memories.services.reading import enqueue_model_work
from stories.branches.tables import TABLES
from worlds.models import Node, World
from worlds.services.nodes import update_node
from worlds.slugs import free_slug

# Worldream puts a name into these texts of a memory. Any other was written by someone, and stays.
DERIVED = ("context", "effects", "triggers")
TEXTS = (models.TextField, models.JSONField)


def anonymise(persona: Persona) -> None:
    """Rename the persona and the story of its chats. The caller holds the world's lock."""
    world, names = persona.world, {persona.user.username, persona.user.get_full_name()} - {""}
    with written_in(world.language):
        title = _free_title(world, _("Former member"))
        story_title = _("Chats with %s") % title
    if character := persona.character:
        old_title = character.title
        _rename(character, title, names)
        _rename_in_memories(character, old_title)
        # A name that is also an ordinary word, such as Will, cannot be told from that word.
        if persona.story and plain(old_title) not in language(world.language).common_words:
            _rename_in_chats(persona.story, character, old_title)
    if story := persona.story:
        _rename(story, story_title, names)
        # A persona that was deleted earlier has left its name on its lines.
        orphans = story.turns.filter(former_speaker__in=names)
        _reattribute(MemoryAtom.objects.filter(event__turn__in=orphans), names, title)
        orphans.update(former_speaker=title)
    # An atom's analysis holds the words of its text, so it is made again from the new text.
    MemoryAtom.objects.filter(simulation__world=world).update(**UNANALYSED, conduct=None)
    touch_holders(_rows(world, Remembrance))
    for simulation in world.simulations.all():
        enqueue_analysis(simulation)
        enqueue_model_work(simulation, user=None)


def _rename_in_memories(character: Node, old_title: str) -> None:
    """Replace the old name in keywords and in histories, where renaming a node leaves it."""
    atoms, change = character.involving_atoms.all(), renamer(character, old_title)
    _drop_keywords(atoms, old_title)
    _rewrite(Remembrance.objects.filter(atom__in=atoms), partial(_map_texts, change), "triggers")
    _rewrite_history(atoms, DERIVED, change)
    _reattribute(atoms.filter(speaker=character), {old_title}, character.title)
    quests = QuestWording.objects.filter(simulation__world=character.world)
    _rewrite(quests, change, "title", "hook")


def _rename_in_chats(story: Node, character: Node, old_title: str) -> None:
    """Replace the old name in the chats, where characters call the user by it."""
    change = partial(_map_texts, renamer(character, old_title))
    atoms = MemoryAtom.objects.filter(event__turn__story=story)
    atoms.filter(summary__contains=old_title).update(embedding=None, embedder="")
    _rewrite(story.turns.all(), change, "body", "earlier_wordings")
    _rewrite(Event.objects.filter(turn__story=story), change, "text")
    _rewrite(atoms, change, "summary", "appraisal")
    _rewrite(Statement.objects.filter(atom__in=atoms), change, "quote")
    _rewrite(Remembrance.objects.filter(atom__in=atoms), change, "gist", "wording", *DERIVED)
    _rewrite_history(atoms, ("gist", "wording", *DERIVED), change)
    _drop_keywords(atoms, old_title)


def _drop_keywords(atoms: models.QuerySet[MemoryAtom], name: str) -> None:
    words = plain(name).split()
    _rewrite(atoms, lambda keywords: [k for k in keywords if plain(k) not in words], "keywords")


def _reattribute(atoms: models.QuerySet[MemoryAtom], names: set[str], title: str) -> None:
    speaker = re.compile(rf"^(?:{'|'.join(map(re.escape, names))})(?=[:：])")
    change = partial(speaker.sub, lambda _found: title)
    _rewrite(atoms, change, "summary")
    _rewrite(Remembrance.objects.filter(atom__in=atoms), change, "gist", "wording")
    _rewrite_history(atoms, ("gist", "wording"), change)


def _rewrite_history(
    atoms: models.QuerySet[MemoryAtom], names: tuple[str, ...], change: Callable[[str], str]
) -> None:
    def changed(values: dict[str, Any]) -> dict[str, Any]:
        return {k: _map_texts(change, v) if k in names else v for k, v in values.items()}

    _rewrite(Transition.objects.filter(remembrance__atom__in=atoms), changed, "before", "after")


def _rename(node: Node, title: str, names: set[str]) -> None:
    """Rename a node, and replace its handle everywhere, since that came from the account's name.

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
    change = partial(_map_texts, partial(handle.sub, node.handle))
    _rewrite(world.nodes.all(), change, "description")
    for model in TABLES:
        fields = [field.name for field in model._meta.concrete_fields if isinstance(field, TEXTS)]
        _rewrite(_rows(world, model), change, *fields)
    notifications.withdraw(subjects=[node.pk])


def _free_title(world: World, title: str) -> str:
    """Return a title that no other node has, because a shared name would identify neither."""
    taken = set(world.nodes.filter(title__startswith=title).values_list("title", flat=True))
    titles = [title, *(f"{title} {number}" for number in range(2, len(taken) + 2))]
    return next(each for each in titles if each not in taken)


def _rows(world: World, model: type[models.Model]) -> models.QuerySet[Any]:
    return model._default_manager.filter(**{f"{TABLES[model]}__world": world})


def _rewrite(rows: models.QuerySet[Any], change: Callable[[Any], Any], *fields: str) -> None:
    for field in fields:
        values = rows.values_list("pk", field).iterator()
        changed = {pk: new for pk, value in values if (new := change(value)) != value}
        for pk, value in changed.items():
            rows.model._default_manager.filter(pk=pk).update(**{field: value})


def _map_texts(change: Callable[[str], str], value: Any) -> Any:
    """Change each text in a JSON value."""
    if isinstance(value, dict):
        return {key: _map_texts(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_texts(change, item) for item in value]
    return change(value) if isinstance(value, str) else value
