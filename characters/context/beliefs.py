"""Which of a character's own beliefs bear on the situation."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from analysis.text.language_detection import detect
from analysis.text.words import terms
from characters.context.items import Item, Part, Request
from claims import beliefs
from claims.beliefs import Belief
from claims.stances import Stance

MOST = 20
FIRM = 0.85


def relevant_beliefs(request: Request, matches: Sequence[Item]) -> list[Item]:
    """About who or what is around, in the situation's words, or resting on what it calls up."""
    if not request.has_beliefs:
        return []
    rows = beliefs.held(request.viewpoint)
    wanted, around = _telling(request.text, request), {node.pk for node in request.around}
    resting = {b.claim.pk for b in request.resting_on(matches)}
    scores = {
        pk: 3 * (subject in around)
        + min(3, len(wanted & _telling(statement, request)))
        + (pk in resting)
        + confidence
        for pk, subject, statement, confidence in beliefs.outlines(rows, "statement", "confidence")
    }
    best = sorted(scores, key=lambda pk: -scores[pk])[:MOST]
    is_idle = not (wanted or around)  # with nothing going on, the firmest stand for the character
    items = []
    for belief in sorted(
        beliefs.load(rows.filter(pk__in=best)), key=lambda b: best.index(b.claim.pk)
    ):
        reasons = list(_reasons(belief, request, wanted, {match.id for match in matches}))
        if reasons or is_idle:
            order = (belief.claim.subject.title, -belief.claim.confidence, belief.claim.created_at)
            why = reasons or [_("Firmly held")]
            items.append(
                Item(
                    belief.claim.pk,
                    Part.BELIEFS,
                    belief,
                    order,
                    why,
                    wordings=[_line(belief, request)],
                )
            )
    return items


def _telling(text: str, request: Request) -> set[str]:
    spelled_out = request.directory.spell_out(text)
    return {
        term
        for term in terms(spelled_out, detect(spelled_out, request.spoken.code))
        if len(term) > 1
    }


def _reasons(
    belief: Belief, request: Request, wanted: set[str], recalled: set[object]
) -> Iterator[str]:
    if belief.claim.subject in request.around:
        yield _("About %s") % belief.claim.subject.title
    if wanted & _telling(belief.claim.statement, request):
        yield _("Shares words with the situation")
    if not recalled.isdisjoint(belief.memory_ids):
        yield _("Rests on a memory that came to mind")


def _line(belief: Belief, request: Request) -> str:
    claim, phrases = belief.claim, request.spoken.phrases["beliefs"]
    stance = (
        "firmly" if claim.stance == Stance.BELIEVES and claim.confidence >= FIRM else claim.stance
    )
    line = phrases["line"].format(
        stance=phrases[stance], subject=claim.subject.title, statement=claim.statement
    )
    marks = {
        "torn": belief.is_torn,
        "unsettled": belief.in_conflict,
        "groundless": claim.unsupported and belief.has_lost_evidence,
    }
    return " ".join([line, *(phrases[mark] for mark, applies in marks.items() if applies)])
