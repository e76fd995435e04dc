"""These views add, change, train and delete skills and conditions."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.forms import refusals_shown_in
from core.pages import confirm, posted, show
from core.stale_forms import Confirmation
from memories.knowledge import Viewpoint
from skills.abilities import Abilities, abilities_of
from skills.forms import ConditionForm, SkillForm, TrainingForm, UseForm
from skills.models import Condition, Skill
from skills.services import practice, records
from skills.views.lists import show_skill
from worlds.access import Visit
from worlds.fields import WorldForm
from worlds.models import Node
from worlds.pages import character_editors_page, go_back


@character_editors_page
def add_skill(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    form = SkillForm(visit, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            given = {name: value for name, value in form.cleaned_data.items() if value is not None}
            records.add_skill(character=character, simulation=visit.simulation, **given)
            return redirect(visit.url("skills", character.slug))
    return _show_form(request, form, character, heading=_("New skill"), action=_("Add skill"))


@character_editors_page
def add_condition(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    form = ConditionForm(visit, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data
            records.add_condition(character=character, simulation=visit.simulation, **given)
            return redirect(visit.url("skills", character.slug))
    texts = {"heading": _("New condition"), "action": _("Add condition")}
    return _show_form(request, form, character, **texts)


@character_editors_page
def edit(request: HttpRequest, visit: Visit, character: Node, **path: UUID) -> HttpResponse:
    row: Any = _find(visit, character, **path)
    shape = SkillForm if isinstance(row, Skill) else ConditionForm
    initial = {name: getattr(row, name) for name in shape.base_fields}
    form = shape(visit, posted(request), edits=True, initial=initial)
    if form.is_valid():
        with refusals_shown_in(form):
            records.revise(row=row, **form.changes)
            messages.success(request, _("Saved."))
            return redirect(visit.url("skills", character.slug))
    delete_url = visit.url(f"{row._meta.model_name}-delete", character.slug, row.pk)
    texts = {"heading": _("Edit %s") % row.name, "action": _("Save")}
    return _show_form(request, form, character, delete_url=delete_url, **texts)


@character_editors_page
def delete(request: HttpRequest, visit: Visit, character: Node, **path: UUID) -> HttpResponse:
    row, back = _find(visit, character, **path), visit.url("skills", character.slug)
    form = Confirmation(posted(request), row.name, row.revisions.count())
    if not form.is_valid():
        return confirm(request, form, _("Delete %s?") % row.name, _("Memories of it stay."), back)
    records.remove(row=row)
    return redirect(back)


@require_POST
@character_editors_page
def train(request: HttpRequest, visit: Visit, character: Node, skill_id: UUID) -> HttpResponse:
    skill, form = _abilities(visit, character).skill(skill_id), TrainingForm(visit, request.POST)
    if form.is_valid():
        with refusals_shown_in(form):
            training = practice.train(skill=skill, author=visit.user, **form.cleaned_data)
            messages.success(request, _training_message(training))
            return go_back(request, skill.get_absolute_url())
    return show_skill(request, visit, character, skill_id, training=form)


@require_POST
@character_editors_page
def use(request: HttpRequest, visit: Visit, character: Node, skill_id: UUID) -> HttpResponse:
    skill, form = _abilities(visit, character).skill(skill_id), UseForm(request.POST)
    if form.is_valid():
        practice.record_use(skill=skill, author=visit.user, **form.cleaned_data)
        messages.success(request, _("The use is recorded."))
        return redirect(skill.get_absolute_url())
    return show_skill(request, visit, character, skill_id, use=form)


def _abilities(visit: Visit, character: Node) -> Abilities:
    return abilities_of(Viewpoint(character, visit.simulation))


def _find(visit: Visit, character: Node, **path: UUID) -> Skill | Condition:
    abilities = _abilities(visit, character)
    if "skill_id" in path:
        return abilities.skill(path["skill_id"])
    return abilities.condition(path["condition_id"])


def _show_form(
    request: HttpRequest, form: WorldForm, character: Node, **context: Any
) -> HttpResponse:
    back = form.visit.url("skills", character.slug)
    context |= {"character": character, "tab": "skills", "form": form, "back": back}
    return show(request, "worlds/tab_form.html", context)


def _training_message(training: practice.Training) -> str:
    facts = {name: getattr(training.skill, name) for name in ("name", "level", "progress")}
    if training.graduated:
        return _("%(name)s is learned, at level %(level)d.") % facts
    if training.levels_gained:
        return _("%(name)s is now level %(level)d.") % facts
    return _("%(name)s: trained, and remembered.") % facts
