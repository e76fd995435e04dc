"""These views show the Skills tab, and one skill with its memories."""

from typing import Any, NamedTuple
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from core.forms import refusals_shown_in
from core.pages import posted, show
from core.stale_forms import Confirmation
from memories.knowledge import Viewpoint
from memories.services.traits import set_traits
from skills import levels
from skills.abilities import Abilities, abilities_of, memories_of
from skills.checks import Check
from skills.forms import CircumstancesForm, TrainingForm, UseForm
from skills.memory_details import page_of_cards
from skills.models import Skill
from skills.triggers import Circumstances, read_trigger
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import players_page

PARTIALS = ("skills", "levels")


class CheckedSkill(NamedTuple):
    """A skill and its subskills, each checked in the given circumstances."""

    skill: Skill
    check: Check
    subskills: list[tuple[Check, str]]


def check_skill(skill: Skill, abilities: Abilities, given: Circumstances) -> CheckedSkill:
    own, *parts = (abilities.check(subject, given) for subject in skill.subjects)
    code = skill.simulation.world.language
    return CheckedSkill(skill, own, [(part, levels.level_text(part.level, code)) for part in parts])


@players_page
def skill_list(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    """Show the skills in trial circumstances. A POST saves the states as the character's own."""
    abilities = abilities_of(viewpoint := Viewpoint.of(visit, character))
    trial = request.GET if "states-more" in request.GET else None
    current = {"states": viewpoint.traits.states}
    form = CircumstancesForm(visit, abilities, posted(request) or trial, initial=current)
    shown = Confirmation(posted(request), viewpoint.traits.states)
    if form.is_valid() and shown.is_valid():
        with refusals_shown_in(form):
            states = form.cleaned_data["states"]
            saved = set_traits(character=character, simulation=visit.simulation, states=states)
            shown = Confirmation(None, saved.states)
            messages.success(request, _("These are now the states of %s.") % character)
    given = form.circumstances
    triggers = ((c, c.is_computed and read_trigger(c.trigger)) for c in abilities.conditions)
    context = {
        "character": character,
        "tab": "skills",
        "form": form,
        "shown": shown,
        "abilities": abilities,
        "primary": [check_skill(skill, abilities, given) for skill in abilities.primary],
        "learning": [check_skill(skill, abilities, given) for skill in abilities.learning],
        "untrained": [abilities.check(subject, given) for subject in abilities.untrained],
        "conditions": [(c, trigger and trigger.fires(given)) for c, trigger in triggers],
    }
    return show(request, "skills/skills.html", context, partials=PARTIALS)


@require_safe
@players_page
def detail(request: HttpRequest, visit: Visit, character: Node, skill_id: UUID) -> HttpResponse:
    return show_skill(request, visit, character, skill_id)


def show_skill(
    request: HttpRequest, visit: Visit, character: Node, skill_id: UUID, **forms: Any
) -> HttpResponse:
    abilities = abilities_of(viewpoint := Viewpoint.of(visit, character))
    skill = abilities.skill(skill_id)
    teacher = None if skill.level else skill.teacher
    context = {
        "character": character,
        "tab": "skills",
        "branch": check_skill(skill, abilities, Circumstances(viewpoint.traits.states)),
        "training": TrainingForm(visit, initial={"teacher": teacher}),
        "use": UseForm(),
        **page_of_cards(request, viewpoint, memories_of(viewpoint, skill)),
        **forms,
    }
    return show(request, "skills/skill.html", context, partials=PARTIALS)
