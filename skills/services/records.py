"""Adds, changes and removes skills and conditions."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.concepts import name_key
from analysis.text.sentences import one_line
from core import limits
from core.errors import Conflict, Invalid, NotFound, require_editable, require_words, validate
from skills import levels
from skills.abilities import Row, undo
from skills.models import Condition, Practice, Revision, Skill
from worlds.directory import Directory, require_visible
from worlds.models import Node, Simulation

FIXED = {"id", "origin", "simulation", "character", "key", "sequence", "story_time", "created_at"}


@transaction.atomic
def add_skill(*, character: Node, simulation: Simulation, name: str, **fields: Any) -> Skill:
    simulation.lock()
    if fields.get("level") is None:
        fields = {"started": simulation.present, "teacher": fields.get("learned_from"), **fields}
    return _add(Skill, character, simulation, name=name, **fields)


@transaction.atomic
def add_condition(
    *, character: Node, simulation: Simulation, name: str, trigger: str, effect: str
) -> Condition:
    """Add a condition. A trigger or effect that cannot be parsed is kept as a note."""
    simulation.lock()
    return _add(Condition, character, simulation, name=name, trigger=trigger, effect=effect)


@transaction.atomic
def revise(*, row: Row, **edits: Any) -> Row:
    return change(locked(row), edits)


@transaction.atomic
def remove(*, row: Skill | Condition) -> None:
    """Mark a skill or condition as removed. The memories of learning and using it stay."""
    with suppress(NotFound):
        change(locked(cast(Skill, row)), {"is_removed": True})  # The cast is only for mypy.


def rewind(simulation: Simulation, turn: int) -> None:
    """Undo what happened to skills and conditions after this turn. The caller holds the lock."""
    simulation.skills.filter(sequence__gt=turn).delete()
    simulation.conditions.filter(sequence__gt=turn).delete()
    Practice.objects.filter(skill__simulation=simulation, sequence__gt=turn).delete()
    nodes = Directory(simulation).nodes
    later = Revision.objects.filter(simulation=simulation, sequence__gt=turn)
    for revision in later.reverse():
        if row := revision.skill or revision.condition:
            undo(revision, row, nodes)
            row.key = name_key(row.name)
            row.save()
    later.delete()


def locked(stale: Row) -> Row:
    """Read the row again under the lock, so that no other writer's change is overwritten."""
    stale.simulation.lock()
    if (row := type(stale).objects.filter(pk=stale.pk, is_removed=False).first()) is None:
        raise NotFound
    row.simulation = stale.simulation
    return row


def change(row: Row, edits: Mapping[str, Any]) -> Row:
    """Apply the edits and record a revision. The caller holds the lock."""
    earlier = {name: getattr(row, name) for name in _editable(type(row))}
    _fill(row, edits)
    if before := {name: old for name, old in earlier.items() if getattr(row, name) != old}:
        row.save()
        plain = {name: old.pk.hex if isinstance(old, Node) else old for name, old in before.items()}
        row.revisions.create(simulation=row.simulation, before=plain, **row.simulation.stamp)
    return row


def _add(model: type[Row], character: Node, simulation: Simulation, /, **fields: Any) -> Row:
    require_visible(simulation, [character], field="character", kind=Node.Kind.CHARACTER)
    row = model(simulation=simulation, character=character, **simulation.stamp)
    theirs = model.objects.filter(simulation=simulation, character=character, is_removed=False)
    if theirs[limits.SKILLS - 1 :]:
        raise Invalid(_("A character has at most %d of these.") % limits.SKILLS, field="name")
    _fill(row, fields)
    row.save()
    return row


def _editable(model: type[Row]) -> set[str]:
    return {field.name for field in model._meta.fields} - FIXED


def _fill(row: Row, fields: Mapping[str, Any]) -> None:
    require_editable(fields, _editable(type(row)))
    for name, value in fields.items():
        setattr(row, name, one_line(value) if isinstance(value, str) else value)
    row.key = name_key(row.name)
    validate(row, exclude=["key"])
    if isinstance(row, Skill):
        _check_skill(row)
    namesakes = type(row).objects.filter(simulation=row.simulation, character=row.character_id)
    if namesakes.filter(key=row.key, is_removed=False).exclude(pk=row.pk).exists():
        detail = _("%(character)s has “%(name)s” already.")
        names = {"character": row.character, "name": row.name}
        raise Conflict(detail % names, code="name_taken", field="name")


def _check_skill(skill: Skill) -> None:
    for field in ("teacher", "learned_from", "learned_at"):
        require_visible(skill.simulation, [getattr(skill, field)], field=field)
    for field, names in [("subskills", skill.subskills), ("conditions", skill.modifiers)]:
        require_words(names, field)
        if len(set(map(name_key, names))) < len(names):
            raise Invalid(_("Use each name once."), field=field)
    require_words(skill.cues, "cues")
    if not all(map(levels.read_level, skill.subskills.values())):
        ranks = ", ".join(list(levels.LOWEST_LEVEL)[1:])
        raise Invalid(_("Give a level from 1 to 10, or one of: %s.") % ranks, field="subskills")
    if skill.level == levels.TOP:
        skill.progress = 0
