"""Plants a word of its own in every text field of every model, to see where each one shows."""

import re
from itertools import product
from string import ascii_lowercase
from uuid import uuid4

from django.apps import apps
from django.core.cache import cache
from django.db import models

from memories.recall import cache as indexes
from worlds.models import Simulation, World

WORD = re.compile("zq[a-z]{2}qz")

# These make up the addresses that a test visits, so they are public and cannot be changed.
ADDRESSES = {"worlds.World.slug", "worlds.Node.slug", "core.User.username"}
# These hold only ids, or figures for the program's own dimensions. Reading a word there fails.
WORDLESS = {
    "memories.Remembrance.linked",
    "relations.SceneScore.signals",
    "relations.SceneScore.corrections",
}
# These replace another field when they are filled in, so a blank one stays blank.
REPLACEMENTS = {"memories.Remembrance.wording", "memories.Remembrance.gist"}
# JSON that is read with a fixed shape. Any other list gains an item, and any other object a key.
SHAPES = {
    "memories.MemoryAtom.appraisal": lambda word: {"model": word, "events": [word], "gist": word},
    "memories.Remembrance.marks": lambda word: [{"trait": "detail_loss", "cause": word}],
    "skills.Skill.subskills": lambda word: {word: 1},
    "skills.Skill.modifiers": lambda word: {word: 1},
    "worlds.World.calendar_rules": lambda word: {
        "kind": "invented",
        **{"weekdays": [], "eras": [], "leap": None, "zero": 0},
        "months": [{"name": f"{word}{n}", "days": 30} for n in range(12)],
    },
}


def text_fields():
    """Yield each field that holds free text. One with choices holds only the program's words."""
    kinds = (models.CharField, models.TextField, models.JSONField)
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            is_free = not field.choices and str(field) not in ADDRESSES | WORDLESS
            if isinstance(field, kinds) and is_free:
                yield field


def plant_words(spared):
    """Return the field that each word stands for. `spared(row, name)` keeps a value as it is."""
    words = (f"zq{a}{b}qz" for a, b in product(ascii_lowercase, repeat=2))
    planted = {}
    for field, word in zip(text_fields(), words, strict=False):
        planted[word], rows = str(field), field.model._base_manager
        for number, row in enumerate(rows.all()):
            old = getattr(row, field.attname)
            if not spared(row, str(field)) and (old or str(field) not in REPLACEMENTS):
                rows.filter(pk=row.pk).update(**{field.name: with_word(field, old, word, number)})
    World.objects.update(nodes_version=uuid4())
    indexes.drop(set(Simulation.objects.values_list("pk", flat=True)))
    cache.clear()
    return planted


def with_word(field, old, word, number):
    if str(field) in SHAPES:
        return SHAPES[str(field)](word)
    if isinstance(field, models.JSONField):
        return [*old, word] if isinstance(old, list) else {**(old or {}), word: word}
    # The number keeps a unique field unique.
    return f"{old} {number} {word}"[-(field.max_length or 0) :]


def models_without_a_row_in(world):
    paths = {model: path_to_world(model) for model in apps.get_models()}
    return [
        model._meta.label
        for model, path in paths.items()
        if path and not model._base_manager.filter(**{"__".join(path): world}).exists()
    ]


def path_to_world(model, passed=()):
    """Return the shortest chain of foreign keys that leads to a world, or None."""
    if model is World:
        return []
    keys = (f for f in model._meta.concrete_fields if f.is_relation)
    onward = (f for f in keys if f.related_model not in (model, *passed))
    paths = (
        (key.null, [key.name, *rest])
        for key in onward
        if (rest := path_to_world(key.related_model, (model, *passed))) is not None
    )
    return min(paths, key=lambda found: (found[0], len(found[1])), default=(None, None))[1]
