"""Condensing, editing and restoring a relationship's layers."""

from collections.abc import Iterable, Mapping

from celery import current_app
from django.db import transaction
from django.utils.translation import gettext as _

from core import jobs
from core.errors import Invalid, NotFound, require_editable
from core.text.sentences import one_line
from core.text.tokens import count_tokens
from relations.companions import Companionship
from relations.layers import BUDGETS, condense, shortened
from relations.models import Layers, Relationship
from relations.vector import Course
from worlds.directory import require_visible

Origin = Layers.Origin


@transaction.atomic
def sleep(*, relationship: Relationship, only_if_due: bool = False) -> Layers:
    """Condense now. If this fails, the old layers stay."""
    now = Companionship(stored(relationship))
    if only_if_due and now.until_sleep:
        return now.layers
    if now.conversations:
        now.relationship.slept_through = now.conversations[-1].pk
        now.relationship.save(update_fields=["slept_through"])
    own = now.layers.own_lines
    return _add_version(now, Origin.SLEEP, condense(now.course, now.language, own), own)


@transaction.atomic
def edit_layers(*, relationship: Relationship, **texts: str) -> Layers:
    """The lines that this adds or changes are the user's own, and outlast sleep."""
    require_editable(texts, BUDGETS.keys())
    now = Companionship(stored(relationship))
    own = dict(now.layers.own_lines)
    for layer, text in texts.items():
        lines = list(filter(None, map(one_line, text.splitlines())))
        texts[layer] = "\n".join(lines)
        if (size := count_tokens(texts[layer])) > BUDGETS[layer]:
            detail = _("This is about %(size)d tokens, and there is room for %(budget)d.")
            raise Invalid(detail % {"size": size, "budget": BUDGETS[layer]}, field=layer)
        condensed = set(now.layers.texts[layer].splitlines()) - set(own.get(layer, ()))
        own[layer] = [line for line in lines if line not in condensed]
    return _add_version(now, Origin.EDIT, now.layers.texts | texts, own)


@transaction.atomic
def restore_layers(*, relationship: Relationship, version: int) -> Layers:
    now = Companionship(stored(relationship))
    if (earlier := now.versions.filter(pk=version).first()) is None:
        raise NotFound
    return _add_version(now, Origin.RESTORE, earlier.texts, earlier.own_lines)


def stored(relationship: Relationship) -> Relationship:
    """Take the user's lock, and give the row as it now is, made if need be."""
    relationship.user.lock()
    if simulation := relationship.simulation:
        require_visible(simulation, [relationship.character], field="counterpart")
    parties = {name: getattr(relationship, name) for name in ("user", "simulation", "character")}
    return Relationship.objects.get_or_create(**parties)[0]


def owe_if_due(relationship: Relationship) -> None:
    if not Companionship(relationship).until_sleep:
        task = current_app.tasks["relations.tasks.sleep_if_due"]
        jobs.owe(task, relationship.pk, user=relationship.user)


def reconsider(relationship: Relationship, *, unquote: Iterable[str]) -> None:
    """After the past has changed: take quotes out of every version, and condense again."""
    now, gone = Companionship(relationship), set(map(shortened, unquote))
    staying = {shortened(e.quote) for c in now.conversations for e in c.scoring.evidence}

    def is_kept(line: str) -> bool:
        return not any(quote in line for quote in gone - staying)

    for version in now.versions:
        for layer, text in version.texts.items():
            own = version.own_lines.get(layer, ())
            kept = (line for line in text.splitlines() if line in own or is_kept(line))
            setattr(version, layer, "\n".join(kept))
        version.save()
    if relationship.slept_through:
        condensed = Course(
            [c.scoring for c in now.conversations if c.pk <= relationship.slept_through]
        )
        own = now.layers.own_lines
        _add_version(now, Origin.SLEEP, condense(condensed, now.language, own), own)


def _add_version(
    now: Companionship, origin: str, texts: Mapping[str, str], own: Mapping[str, list[str]]
) -> Layers:
    if texts == now.layers.texts:
        return now.layers
    return now.relationship.versions.create(origin=origin, own_lines=own, **texts)
