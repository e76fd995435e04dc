"""Selects the beliefs that bear on the situation, of those that did not form by themselves."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from analysis.text.language_detection import detect
from analysis.text.words import terms
from characters.context.items import ContextRequest, Item, Part
from claims import beliefs
from claims.beliefs import Belief
from claims.stances import Stance

MAX_BELIEFS = 20
FIRM_CONFIDENCE = 0.85


def relevant_beliefs(request: ContextRequest, matches: Sequence[Item]) -> list[Item]:
    """Return beliefs about what is present, or that share the situation's words or its matches."""
    if not request.has_beliefs:
        return []
    rows = beliefs.held(request.viewpoint, source=None)
    wanted, around = _search_terms(request.text, request), {node.pk for node in request.around}
    resting = {b.claim.pk for b in request.resting_on(matches)}
    scores = {
        pk: 3 * (subject in around)
        + min(3, len(wanted & _search_terms(statement, request)))
        + (pk in resting)
        + confidence
        for pk, subject, statement, confidence in beliefs.field_values(
            rows, "statement", "confidence"
        )
    }
    best = sorted(scores, key=lambda pk: -scores[pk])[: request.share(MAX_BELIEFS)]
    is_idle = not (wanted or around)  # With nothing going on, the firmest beliefs are shown.
    loaded = beliefs.load(rows.filter(pk__in=best))
    items = []
    for belief in sorted(loaded, key=lambda b: best.index(b.claim.pk)):
        reasons = list(_reasons(belief, request, wanted, {match.id for match in matches}))
        if reasons or is_idle:
            claim, line = belief.claim, belief_line(belief, request)
            order = (claim.subject.title, -claim.confidence, claim.created_at)
            why = reasons or [_("Firmly held")]
            items.append(Item(claim.pk, Part.BELIEFS, belief, order, why, wordings=[line]))
    return items


def _search_terms(text: str, request: ContextRequest) -> set[str]:
    spelled_out = request.directory.spell_out(text)
    lang = detect(spelled_out, request.lang.code)
    return {term for term in terms(spelled_out, lang) if len(term) > 1}


def _reasons(
    belief: Belief, request: ContextRequest, wanted: set[str], recalled: set[object]
) -> Iterator[str]:
    if belief.claim.subject in request.around:
        yield _("About %s") % belief.claim.subject.title
    if wanted & _search_terms(belief.claim.statement, request):
        yield _("Shares words with the situation")
    if not recalled.isdisjoint(belief.memory_ids):
        yield _("Rests on a memory that came to mind")


def belief_line(belief: Belief, request: ContextRequest) -> str:
    claim, phrases = belief.claim, request.lang.phrases["beliefs"]
    is_firm = claim.stance == Stance.BELIEVES and claim.confidence >= FIRM_CONFIDENCE
    stance, subject = phrases["firmly" if is_firm else claim.stance], claim.subject.title
    if claim.source and claim.source.by_alias:  # Its holder may not know who bears the alias.
        subject = request.lang.phrases["someone"]
    line = phrases["line"].format(stance=stance, subject=subject, statement=claim.statement)
    marks = {
        "torn": belief.is_torn,
        "unsettled": belief.in_conflict,
        "groundless": claim.unsupported and belief.has_lost_evidence,
    }
    return " ".join([line, *(phrases[mark] for mark, applies in marks.items() if applies)])
