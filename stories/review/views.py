from typing import Any

from django import forms
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from analysis.headings import without_continuation
from core.errors import Invalid
from core.pages import show
from stories.review.answers import NO, YES, choices_for, settle
from stories.review.questions import Question, questions_about
from worlds.access import Visit
from worlds.models import Node, Role, Turn
from worlds.pages import in_world

BEFORE, AFTER, MOST_SHOWN = 3, 2, 8  # These count the entries around a question's own, and those.
UPCOMING = 12


class PlaceForm(forms.Form):
    until = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    skip = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1)


class AnswerForm(forms.Form):
    question = forms.IntegerField()
    answer = forms.CharField(max_length=300)


@in_world(Role.EDITOR, kind=Node.Kind.STORY)
def review(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    if request.method == "POST":
        if not (form := AnswerForm(request.POST)).is_valid():
            raise Invalid(_("Choose an answer."))
        question_id, answer = form.cleaned_data["question"], form.cleaned_data["answer"]
        settle(
            simulation=visit.simulation,
            story=story,
            question_id=question_id,
            answer=answer,
            author=visit.user,
        )
        return redirect(request.get_full_path())
    place = PlaceForm(request.GET)
    place.is_valid()
    until, skip = place.cleaned_data.get("until"), place.cleaned_data.get("skip") or 0
    questions = questions_about(visit.simulation, story, until)
    skip = skip if skip < len(questions) else 0
    context: dict[str, Any] = {
        "story": story,
        "count": len(questions),
        "upcoming": list(enumerate(questions))[skip + 1 : skip + 1 + UPCOMING],
        "until": until,
        "next": skip + 1,
        "chapters": _chapter_ends(visit, story),
    }
    if questions:
        context |= _shown(questions[skip])
    return show(request, "stories/review.html", context, partials=("review",))


def _shown(question: Question) -> dict[str, Any]:
    own = question.turns[:MOST_SHOWN]
    around = range(own[0].sequence - BEFORE, own[-1].sequence + AFTER + 1)
    entries = Turn.objects.filter(scene=own[0].scene_id, sequence__in=around, set_aside_at=None)
    keys = {YES: "y", NO: "n"}
    choices = enumerate(choices_for(question), start=1)
    return {
        "question": question,
        "entries": [
            (turn, turn in question.turns) for turn in entries.select_related("speaker", "scene")
        ],
        "choices": [(value, label, keys.get(value, str(n))) for n, (value, label) in choices],
    }


def _chapter_ends(visit: Visit, story: Node) -> list[tuple[int, str]]:
    """Return the last entry of each chapter, with the chapter's name."""
    scenes = visit.simulation.scenes.filter(story=story).annotate(end=Max("turns__sequence"))
    ends: list[tuple[int, str]] = []
    for end, name in (
        scenes.exclude(end=None).exclude(name="").order_by("end").values_list("end", "name")
    ):
        chapter = without_continuation(name)
        ends[len(ends) - (bool(ends) and ends[-1][1] == chapter) :] = [(end, chapter)]
    return ends
