"""Which parts of the profiles an assistant gets for a task, and how they read as text."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from analysis.text.sentences import one_line
from core.models import User
from profiles import hours, schema
from profiles.schema import Content
from profiles.services import profiles_of


class Task(models.TextChoices):
    SCHEDULING = "SCHEDULING", _("Scheduling")
    PLANNING = "PLANNING", _("Planning")
    COMMUNICATION_DRAFTING = "COMMUNICATION_DRAFTING", _("Drafting a message")
    RECOMMENDATION = "RECOMMENDATION", _("Recommending")


class Needs(NamedTuple):
    router: tuple[str, ...]  # to decide what to do
    worker: tuple[str, ...]  # to do it
    always: tuple[str, ...] = ("language", "custom_rules", "avoid_topics")


NEEDS: dict[str, Needs] = {
    Task.SCHEDULING: Needs(("timezone", "available_hours"), ("current_projects", "team_members")),
    Task.PLANNING: Needs(("preferences", "work_lifestyle"), ("expertise", "work_habits")),
    Task.COMMUNICATION_DRAFTING: Needs(
        ("communication_style", "avoid_topics"), ("team_context", "preferred_tools")
    ),
    Task.RECOMMENDATION: Needs(("interests", "people"), ("expertise", "current_projects")),
}


def facts_of(user: User) -> Content:
    """Every field of both profiles that is no section. A missing profile has its defaults.

    So has each for one world's token, which must not learn them through a companion's prompt.
    """
    pairs = [(kind, None if user.confined_to else own) for kind, own in profiles_of(user).items()]
    return {name: value for pair in pairs for name, value in schema.flattened(*pair).items()}


def task_context(facts: Content, task: str) -> dict[str, Content]:
    with_sections = facts | schema.nested("user", facts) | schema.nested("work", facts)
    blocks = NEEDS[task]._asdict()
    return {block: {name: with_sections[name] for name in names} for block, names in blocks.items()}


def labels() -> dict[str, str]:
    return {n: str(field.label) for kind in schema.SCHEMAS for _s, n, field in schema.leaves(kind)}


def readable(facts: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Each field's name and its value as lines, with sections opened up."""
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
    details = " → ".join(
        filter(None, [project["description"], ", ".join(project["key_milestones"])])
    )
    return f"{project['name']}{status}: {details}" if details else f"{project['name']}{status}"
