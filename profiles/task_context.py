"""Chooses the parts of the profiles that an assistant gets for a task, and words them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from analysis.text.sentences import one_line
from core.models import User
from profiles import hours, schema
from profiles.schema import Content
from profiles.services import profiles_of


class TaskType(models.TextChoices):
    SCHEDULING = "SCHEDULING", _("Scheduling")
    PLANNING = "PLANNING", _("Planning")
    COMMUNICATION_DRAFTING = "COMMUNICATION_DRAFTING", _("Drafting a message")
    RECOMMENDATION = "RECOMMENDATION", _("Recommending")


class TaskFields(NamedTuple):
    router: tuple[str, ...]  # These fields help to decide what to do.
    worker: tuple[str, ...]  # These fields help to do it.
    always: tuple[str, ...] = ("language", "custom_rules", "avoid_topics")


TASK_FIELDS: dict[str, TaskFields] = {
    TaskType.SCHEDULING: TaskFields(
        ("timezone", "available_hours"), ("current_projects", "team_members")
    ),
    TaskType.PLANNING: TaskFields(("preferences", "work_lifestyle"), ("expertise", "work_habits")),
    TaskType.COMMUNICATION_DRAFTING: TaskFields(
        ("communication_style", "avoid_topics"), ("team_context", "preferred_tools")
    ),
    TaskType.RECOMMENDATION: TaskFields(("interests", "people"), ("expertise", "current_projects")),
}


def facts_of(user: User) -> Content:
    """Return the fields of both profiles, flattened. A missing profile has its defaults.

    A token for one world gets only defaults, or a companion's prompt would reveal the profiles.
    """
    pairs = [(kind, None if user.confined_to else own) for kind, own in profiles_of(user).items()]
    return {name: value for pair in pairs for name, value in schema.flattened(*pair).items()}


def task_context(facts: Content, task: str) -> dict[str, Content]:
    with_sections = facts | schema.nested("user", facts) | schema.nested("work", facts)
    blocks = TASK_FIELDS[task]._asdict()
    return {block: {name: with_sections[name] for name in names} for block, names in blocks.items()}


def labels() -> dict[str, str]:
    return {n: str(field.label) for kind in schema.SCHEMAS for _s, n, field in schema.leaves(kind)}


def readable(facts: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Yield each field's name and its value as lines of text, with sections flattened."""
    for name, value in facts.items():
        if name == "available_hours":
            yield name, [f"{day.title()} {value[day]}" for day in hours.DAYS if day in value]
        elif isinstance(value, Mapping):
            yield from readable(value)
        else:
            items = value if isinstance(value, list) else [value] if value else []
            yield name, [one_line(i if isinstance(i, str) else _project(i)) for i in items]


def _project(project: Content) -> str:
    status = f" ({project['status']})" if project["status"] else ""
    heading, milestones = f"{project['name']}{status}", ", ".join(project["key_milestones"])
    details = " → ".join(filter(None, [project["description"], milestones]))
    return f"{heading}: {details}" if details else heading
