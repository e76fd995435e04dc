"""The controls for a week's hours and for projects."""

from itertools import zip_longest
from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS

from profiles import hours

NEXT_PROJECT = "\x1e"  # It precedes each project's milestones, which share one input name.
NO_PROJECT = {"name": "", "status": "", "description": "", "key_milestones": []}


def bars(typed: str) -> list[tuple[int, int]]:
    """Return the start and the length of each range of hours, in minutes."""
    return [(start, end - start) for start, end in hours.spans(hours.read_hours(typed) or "")]


class Week(forms.Widget):
    template_name = "profiles/week.html"
    use_fieldset = True

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = super().get_context(name, None, attrs)
        typed = [(day, (value or {}).get(day, "")) for day in hours.DAYS]
        context["widget"]["days"] = [
            {"key": day, "label": WEEKDAYS[number], "typed": text, "bars": bars(text)}
            for number, (day, text) in enumerate(typed)
        ]
        return context

    def value_from_datadict(self, data: Any, files: Any, name: str) -> dict[str, str]:
        typed = {day: data.get(f"{name}-{day}", "").strip() for day in hours.DAYS}
        return {day: text for day, text in typed.items() if text}


class ProjectRows(forms.Widget):
    template_name = "profiles/projects.html"
    use_fieldset = True

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = super().get_context(name, None, attrs)
        projects = [*(value or ()), NO_PROJECT]
        rows = [row | {"key_milestones": [*row["key_milestones"], ""]} for row in projects]
        context["widget"] |= {"projects": rows, "separator": NEXT_PROJECT}
        return context

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, Any]]:
        milestones: list[list[str]] = []
        for typed in data.getlist(f"{name}-milestone"):
            if typed == NEXT_PROJECT:
                milestones.append([])
            elif typed.strip() and milestones:
                milestones[-1].append(typed)
        texts = (data.getlist(f"{name}-{part}") for part in ("name", "status", "description"))
        rows = (
            (title, status, about.replace("\r\n", "\n"), steps or [])
            for title, status, about, steps in zip_longest(*texts, milestones, fillvalue="")
            if (title + status + about).strip() or steps
        )
        return [dict(zip(NO_PROJECT, row, strict=True)) for row in rows]
