"""Reads a character's skills and conditions, as they are now or were at an earlier moment."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import BigIntegerField, Max, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from analysis.text.concepts import concept, name_key
from core.errors import NotFound
from memories.knowledge import NEWEST_FIRST, Viewpoint, ever_had, known
from skills import checks
from skills.checks import Check, Subject
from skills.effects import read_effect
from skills.models import Condition, Practice, Revision, Skill
from skills.triggers import Circumstances, FactClause, StateClause, read_trigger
from worlds.directory import Directory
from worlds.models import Node
from worlds.moments import LATEST

Row = TypeVar("Row", Skill, Condition)

NODE_FIELDS = ("learned_from", "learned_at", "teacher")


@dataclass(frozen=True)
class Abilities:
    """A character's skills and conditions at one moment. These rows must not be saved."""

    skills: list[Skill]
    conditions: list[Condition]

    @property
    def primary(self) -> list[Skill]:
        return [skill for skill in self.skills if skill.level]

    @property
    def learning(self) -> list[Skill]:
        return [skill for skill in self.skills if not skill.level]

    @property
    def total_skill_points(self) -> int:
        return sum(skill.level or 0 for skill in self.skills)

    @property
    def states(self) -> list[str]:
        """Return the states that the triggers name."""
        names = (clause.name for clause in self._clauses if isinstance(clause, StateClause))
        return list({concept(name): name for name in names}.values())

    @property
    def facts(self) -> list[FactClause]:
        """Return one clause for each fact that the triggers name."""
        clauses = (clause for clause in self._clauses if isinstance(clause, FactClause))
        return list({concept(clause.name): clause for clause in clauses}.values())

    @property
    def untrained(self) -> list[Subject]:
        """Return the skills that a condition modifies but that the character does not have."""
        had = {name_key(subject.name) for skill in self.skills for subject in skill.subjects}
        shifts = (shift for c in self.conditions for shift in read_effect(c.effect) or ())
        targets = (part for s in shifts if name_key(s.target) not in had for part in s.parts)
        named = {name_key(name): name for name in targets if not checks.is_collective(name)}
        return [Subject(name, 0) for key, name in named.items() if key not in had]

    def skill(self, reference: str | UUID) -> Skill:
        return _find_by_name(self.skills, reference, _("This character has no such skill."))

    def condition(self, reference: str | UUID) -> Condition:
        return _find_by_name(self.conditions, reference, _("This character has no such condition."))

    def subject(self, reference: str) -> tuple[Subject, Skill | None]:
        """Find a skill, subskill or untrained skill by name, along with its row if it has one."""
        with suppress(NotFound):
            skill = self.skill(reference)
            return skill.subjects[0], skill
        others: list[tuple[Subject, Skill | None]] = [
            *((subject, skill) for skill in self.skills for subject in skill.subjects),
            *((subject, None) for subject in self.untrained),
        ]
        for subject, owner in others:
            if name_key(subject.name) == name_key(reference):
                return subject, owner
        raise NotFound(_("This character has no such skill."))

    def check(self, subject: Subject, given: Circumstances) -> Check:
        return checks.check(subject, self.conditions, given)

    @property
    def _clauses(self) -> Iterator[StateClause | FactClause]:
        triggers = [trigger for skill in self.skills for trigger in skill.modifiers]
        triggers += [condition.trigger for condition in self.conditions if condition.is_computed]
        return (clause for trigger in triggers for clause in read_trigger(trigger) or ())


def abilities_of(viewpoint: Viewpoint, *, with_removed: bool = False) -> Abilities:
    moment = viewpoint.moment
    theirs = {"simulation": viewpoint.simulation, "character": viewpoint.character}
    kept = Q(is_removed=False) if moment == LATEST and not with_removed else moment.passed
    practised = Practice.objects.filter(moment.passed, skill=OuterRef("pk")).values("skill")
    # A practice from before the clock was set counts as now, but only until the clock is set.
    undated = viewpoint.now if viewpoint.clock is None else None
    when = Coalesce("story_time", Value(undated), output_field=BigIntegerField())
    latest = practised.annotate(time=Max(when)).values("time").order_by()
    rows = Skill.objects.filter(kept, **theirs).select_related(*NODE_FIELDS)
    skills: list[Any] = list(rows.annotate(last_practice=Subquery(latest)))
    conditions = list(Condition.objects.filter(kept, **theirs))
    if moment != LATEST:
        _undo_later_revisions([*skills, *conditions], viewpoint)
    for skill in skills:
        skill.simulation, skill.character = viewpoint.simulation, viewpoint.character
        times = (time for time in (skill.last_used, skill.last_practice) if time is not None)
        skill.last_used = max(times, default=None)
    had = [skill for skill in skills if with_removed or not skill.is_removed]
    return Abilities(had, [condition for condition in conditions if not condition.is_removed])


has_skills = ever_had(Skill.objects.all())


def memories_of(viewpoint: Viewpoint, skill: Skill) -> QuerySet[Any]:
    """Return the memories of learning and using the skill that the character still has."""
    return known(viewpoint).filter(atom__in=skill.practices.values("atom")).order_by(*NEWEST_FIRST)


def _find_by_name(rows: Iterable[Row], reference: str | UUID, refusal: str) -> Row:
    key = name_key(str(reference))
    if row := next((row for row in rows if key in (name_key(row.name), str(row.pk))), None):
        return row
    raise NotFound(refusal)


def _undo_later_revisions(rows: list[Skill | Condition], viewpoint: Viewpoint) -> None:
    by_id, nodes = {row.pk: row for row in rows}, Directory(viewpoint.simulation).nodes
    revisions = Revision.objects.filter(Q(skill__in=by_id) | Q(condition__in=by_id))
    for revision in revisions.exclude(viewpoint.moment.passed).reverse():
        undo(revision, by_id[revision.skill_id or revision.condition_id], nodes)  # type: ignore[index]


def undo(revision: Revision, row: Skill | Condition, nodes: Mapping[UUID, Node]) -> None:
    for name, value in revision.before.items():
        setattr(row, name, nodes.get(UUID(value)) if name in NODE_FIELDS and value else value)
