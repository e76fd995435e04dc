"""Carries out the author's answer to a question. All that was derived follows."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import Conflict, Invalid
from core.models import User
from stories.corrections.kinds import change_kind
from stories.corrections.merge import merge_characters
from stories.corrections.revisions import revise_entries
from stories.review.questions import Kind, Question, questions_about
from worlds.models import Doubt, Node, Simulation, Turn
from worlds.services.worlds import lock_world

YES, NO = "yes", "no"


def choices_for(question: Question) -> list[tuple[str, str]]:
    """Return each possible answer with its label. That for a speaker is their handle."""
    if question.kind == Kind.SPEAKER:
        return [
            *((node.handle, node.title) for node in question.candidates),
            (NO, _("None of them")),
        ]
    if question.kind == Kind.PERSON:
        return [(YES, _("Yes")), (Node.Kind.PLACE, _("A place")), (Node.Kind.OBJECT, _("A thing"))]
    return [(YES, _("Yes")), (NO, _("No"))]


@transaction.atomic
def settle(
    *,
    simulation: Simulation,
    story: Node,
    question_id: int,
    answer: str,
    author: User | None = None,
) -> None:
    lock_world(simulation.world)
    waiting = (each for each in questions_about(simulation, story) if each.id == question_id)
    if (question := next(waiting, None)) is None:
        raise Conflict(_("This question has been settled already."), code="settled")
    if answer not in (choices := dict(choices_for(question))):
        raise Invalid(_("Use one of: %s.") % ", ".join(choices), field="answer")
    Doubt.objects.filter(pk__in=[doubt.pk for doubt in question.doubts]).delete()
    character, edits = question.character, {}
    if question.kind == Kind.SPEAKER:
        speaker = next((node for node in question.candidates if node.handle == answer), None)
        edits = {
            turn.pk: _respoken(turn, speaker) for turn in question.turns if turn.speaker != speaker
        }
    elif question.kind == Kind.WITNESS and answer == YES:
        edits = {
            turn.pk: {"witnesses": [*turn.witnesses.all(), character]} for turn in question.turns
        }
    elif question.other and answer == YES:
        merge_characters(keep=question.other, drop=character, author=author, within=simulation)
    elif question.kind == Kind.PERSON and answer != YES:
        change_kind(character=character, kind=answer, author=author, within=simulation)
    revise_entries(simulation=simulation, edits=edits, author=author)


def _respoken(turn: Turn, speaker: Node | None) -> dict[str, Any]:
    """Whoever was wrongly taken to think something to themselves no longer witnesses it."""
    witnesses = list(turn.witnesses.all())
    is_thought = turn.is_private and witnesses == [turn.speaker]
    kind = Turn.Type.DIALOG if speaker else Turn.Type.NARRATION
    edit = {"speaker": speaker, "type": kind, "is_guessed": turn.is_guessed}
    return edit | {"witnesses": [] if is_thought else witnesses}
