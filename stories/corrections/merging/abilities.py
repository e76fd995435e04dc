"""Makes one skill or condition of each that both characters have under the same name."""

from typing import Any

from django.db.models import QuerySet

from analysis.text.concepts import name_key
from core import limits
from skills.models import Condition, Skill
from stories.corrections.references import fold_rows
from worlds.models import Node, Simulation

FILLED_FIELDS = [
    *("category", "learned_from", "learned_at", "training_years", "last_used", "teacher"),
    *("started", "blocked_by", "next_milestone"),
]
HISTORIES = {"skills.Revision.skill", "skills.Revision.condition"}


def fold_abilities(simulation: Simulation, keep: Node, drop: Node) -> None:
    _fold_namesakes(simulation.skills.all(), keep, drop)
    _rename_unlike_conditions(simulation.conditions.filter(is_removed=False), keep, drop)
    _fold_namesakes(simulation.conditions.all(), keep, drop)
    for name in ("teacher", "learned_from"):  # Nobody is their own teacher.
        taught = simulation.skills.filter(
            character__in=[keep, drop], **{f"{name}__in": [keep, drop]}
        )
        taught.update(**{name: None})


def _rename_unlike_conditions(rows: QuerySet[Condition], keep: Node, drop: Node) -> None:
    """Keep both conditions of one name if they act differently, by adding whose one it was."""
    rules = {row.key: (row.trigger, row.effect) for row in rows.filter(character=keep)}
    for row in rows.filter(character=drop, key__in=rules):
        if rules[row.key] != (row.trigger, row.effect):
            half = limits.TAG // 2 - 2
            row.name = f"{row.name[:half]} ({drop.title[:half]})"
            row.key = name_key(row.name)
            row.save()


def _fold_namesakes(rows: QuerySet[Any], keep: Node, drop: Node) -> None:
    """Keep the best row of each name. Removed ones count, because a rewind brings them back."""
    kept, dropped = (rows.filter(character=node) for node in (keep, drop))
    for key in set(dropped.filter(key__in=kept.values("key")).values_list("key", flat=True)):
        namesakes = [*kept.filter(key=key), *dropped.filter(key=key)]
        best = max(namesakes, key=_rank)
        others = [row for row in namesakes if row.character_id != best.character_id]
        for other in (row for row in others if not row.is_removed):
            _absorb(best, other)
        fold_rows(rows.model, {row.pk: best.pk for row in others}, skip=HISTORIES)
        best.save()


def _rank(row: Skill | Condition) -> tuple[bool, int, int]:
    mastery = (row.level or 0, row.progress) if isinstance(row, Skill) else (0, 0)
    return not row.is_removed, *mastery


def _absorb(best: Skill | Condition, other: Skill | Condition) -> None:
    if other.sequence < best.sequence:
        best.sequence, best.story_time = other.sequence, other.story_time
    if isinstance(best, Skill) and isinstance(other, Skill):
        for name in FILLED_FIELDS:
            if getattr(best, name) in (None, ""):
                setattr(best, name, getattr(other, name))
        best.subskills = _joined(best.subskills, other.subskills)
        best.modifiers = _joined(best.modifiers, other.modifiers)
        best.cues = list(dict.fromkeys([*best.cues, *other.cues]))[: limits.WORDS_PER_LIST]


def _joined(own: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    taken = set(map(name_key, own))
    return own | {name: value for name, value in other.items() if name_key(name) not in taken}
