"""Views for the Quests tab."""

from collections import Counter
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST, require_safe

from characters.models import Quest
from characters.quests import decisions
from characters.quests.descriptions import QuestDescriber
from characters.quests.hooks import quests_of
from characters.quests.llm_wordings import enqueue_wordings
from core import limits
from core.errors import NotFound
from core.forms import TextField, refusals_shown_in
from core.pages import posted, show
from core.resubmission import repeatable
from memories.knowledge import Viewpoint
from skills.abilities import abilities_of
from skills.models import Skill
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import character_editors_page, character_page


class OutcomeForm(forms.Form):
    outcome = TextField(label=gettext_lazy("How did it end?"), required=False, mentions=True)


class QuestForm(forms.Form):
    title = forms.CharField(label=gettext_lazy("Title"), max_length=limits.NAME)
    hook = TextField(label=gettext_lazy("What is it about?"), required=False)
    skill = forms.ModelChoiceField(
        Skill.objects.none(),
        label=gettext_lazy("Skill"),
        help_text=gettext_lazy("Completing the quest unblocks it."),
        empty_label=gettext_lazy("Not set"),
        required=False,
    )

    def __init__(self, data: Any, skills: Iterable[Skill]) -> None:
        super().__init__(data)
        field: Any = self.fields["skill"]
        field.queryset = Skill.objects.filter(pk__in=[skill.pk for skill in skills])


@require_safe
@character_page
def quest_list(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    quests = quests_of(Viewpoint.of(visit, character))
    counts = Counter(quest.status for quest in quests)
    view = asked if (asked := request.GET.get("show")) in Quest.Status.values else Quest.Status.OPEN
    shown = [quest for quest in quests if quest.status == view]
    described = QuestDescriber(visit.directory, visit.moment).describe(shown)
    enqueue_wordings(visit, described)
    context = {
        "character": character,
        "tab": "quests",
        "view": view,
        "views": [(status, label, counts[status]) for status, label in Quest.Status.choices],
        "quests": described,
    }
    return show(request, "characters/quests.html", context, partials=("quests",))


@character_editors_page
def write(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    form = QuestForm(posted(request), abilities_of(Viewpoint.of(visit, character)).skills)
    back = visit.url("quests", character.slug)
    if form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data
            decisions.write_quest(character=character, simulation=visit.simulation, **given)
            return redirect(f"{back}?show={Quest.Status.ACCEPTED}")
    context = {"heading": _("Write a quest"), "action": _("Save"), "back": back}
    frame = {"character": character, "tab": "quests", "form": form}
    return show(request, "worlds/tab_form.html", context | frame)


@repeatable
@require_POST
@character_editors_page
def decide(
    request: HttpRequest, visit: Visit, character: Node, quest_id: UUID, decision: str
) -> HttpResponse:
    if (status := decisions.DECISIONS.get(decision)) is None:
        raise NotFound
    decisions.decide(
        character=character, simulation=visit.simulation, quest_id=quest_id, status=status
    )
    landing = status if status == Quest.Status.ACCEPTED else Quest.Status.OPEN
    return redirect(f"{visit.url('quests', character.slug)}?show={landing}")


@character_editors_page
def complete(request: HttpRequest, visit: Visit, character: Node, quest_id: UUID) -> HttpResponse:
    quest = decisions.find_quest(Viewpoint.of(visit, character), quest_id)
    form, back = OutcomeForm(posted(request)), visit.url("quests", character.slug)
    if form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data | {"character": character, "simulation": visit.simulation}
            decisions.complete(quest_id=quest_id, author=visit.user, **given)
            messages.success(request, _("Completed. %s will remember it.") % character)
            return redirect(f"{back}?show={Quest.Status.COMPLETED}")
    describer = QuestDescriber(visit.directory)
    context = {
        "heading": describer.describe([quest])[0].shown.title,
        "intro": _("The memory will begin: %s") % describer.outcome(quest),
        "action": _("Complete"),
        "back": f"{back}?show={quest.status}",
    }
    frame = {"character": character, "tab": "quests", "form": form}
    return show(request, "worlds/tab_form.html", context | frame)
