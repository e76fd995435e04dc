"""Checks the rules that every claim must meet. Each has its own error code and message."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from analysis.text.words import normal_form
from claims.models import Claim
from claims.models.claims import STANCES
from claims.stances import compatible
from core import limits
from core.errors import Conflict, Invalid
from memories.knowledge import Viewpoint, known
from worlds.models import Node, Simulation


def observer_not_in_simulation() -> Invalid:
    detail = _("The observer must be a character of this simulation.")
    return Invalid(detail, code="observer_not_in_simulation", field="observer")


def subject_not_visible() -> Invalid:
    detail = _(
        "The subject must be a character, place, object or faction of this simulation or its world."
    )
    return Invalid(detail, code="subject_not_visible", field="subject")


def evidence_not_remembered(observer: Node, memory_id: UUID, *, supports: bool) -> Invalid:
    detail = _("Evidence must be something that %(name)s remembers, and %(id)s is not.")
    return Invalid(
        detail % {"name": observer, "id": memory_id},
        code="evidence_not_remembered",
        field="supporting_memory_ids" if supports else "contradicting_memory_ids",
    )


def check_parties(simulation: Simulation, observer: Node, subject: Node) -> None:
    if not (observer.is_character and simulation.has_node(observer.pk)):
        raise observer_not_in_simulation()
    if subject.kind == Node.Kind.STORY or not simulation.has_node(subject.pk):
        raise subject_not_visible()
    if observer == subject:
        detail = _("A claim is about someone or something other than its observer.")
        raise Invalid(detail, code="observer_is_subject", field="subject")


def check_content(claim: Claim) -> None:
    for name in ("statement", "normalized_statement"):
        if len(getattr(claim, name)) > limits.STATEMENT:
            detail = _("Write at most %d characters.") % limits.STATEMENT
            raise Invalid(detail, code="statement_too_long", field=name)
    if not normal_form(claim.statement) or not claim.normalized_statement:
        raise Invalid(_("A statement needs words."), code="empty_statement", field="statement")
    for name, choices in [("category", Claim.Category.values), ("stance", list(STANCES))]:
        if getattr(claim, name) not in choices:
            detail = _("Use one of: %s.") % ", ".join(choices)
            raise Invalid(detail, code=f"unknown_{name}", field=name)
    if not 0 <= claim.confidence <= 1:
        detail = _("Confidence runs from 0 to 1.")
        raise Invalid(detail, code="confidence_out_of_range", field="confidence")


def check_version(claim: Claim, version: int | None) -> None:
    if version is not None and version != claim.version:
        detail = _("This claim has changed since you read it. Version %(version)d is “%(now)s”.")
        now = f"{claim.get_stance_display()}, {claim.confidence:.0%}: {claim.statement}"
        raise Conflict(detail % {"version": claim.version, "now": now}, code="stale_version")


def sides_of(supporting: Iterable[UUID], contradicting: Iterable[UUID]) -> dict[UUID, bool]:
    """Map each memory's id to whether it supports the claim."""
    evidence, against = dict.fromkeys(supporting, True), dict.fromkeys(contradicting, False)
    if not evidence.keys().isdisjoint(against):
        detail = _("A memory cannot both support and contradict a claim.")
        raise Invalid(detail, code="evidence_overlap", field="contradicting_memory_ids")
    return evidence | against


def remembrances_for(
    claim: Claim, evidence: dict[UUID, bool], *, with_forgotten: bool = False
) -> dict[UUID, int]:
    """Map memory ids to the observer's remembrances. Another's memory fails like a missing one."""
    if len(evidence) > limits.EVIDENCE_PER_CLAIM:
        detail = _("A claim can cite at most %d memories.") % limits.EVIDENCE_PER_CLAIM
        raise Invalid(detail, code="too_much_evidence", field="supporting_memory_ids")
    remembered = known(Viewpoint(claim.observer, claim.simulation), with_forgotten=with_forgotten)
    holds = dict(remembered.filter(atom__in=evidence).values_list("atom", "pk"))
    for memory_id, supports in evidence.items():
        if memory_id not in holds:
            raise evidence_not_remembered(claim.observer, memory_id, supports=supports)
    return holds


def says_the_same(one: Claim, other: Claim) -> bool:
    """Tell whether two claims have the same words or normal form, which an author may have set."""
    has_same_words = one.words_digest == other.words_digest
    return has_same_words or one.normalized_statement == other.normalized_statement


def duplicates(claim: Claim) -> list[Claim]:
    """Return the siblings that are the same claim: active ones first, then those of its stance."""
    alike = siblings_of(claim).filter(worded_like(claim), category=claim.category)
    same = [other for other in alike if compatible(other.stance, claim.stance)]
    return sorted(same, key=lambda other: (not other.active, other.stance != claim.stance))


def active_duplicate(claim: Claim) -> Claim | None:
    return next((other for other in duplicates(claim) if other.active), None)


def check_unique(claim: Claim) -> None:
    if claim.active and active_duplicate(claim):
        detail = _("%s already holds this claim. Merge the two instead.") % claim.observer
        raise Conflict(detail, code="duplicate_claim", field="statement")


def worded_like(claim: Claim) -> Q:
    return Q(normalized_statement=claim.normalized_statement) | Q(words_digest=claim.words_digest)


def siblings_of(claim: Claim) -> QuerySet[Claim]:
    """Return the observer's other claims about the same subject."""
    same = Claim.objects.filter(
        simulation=claim.simulation_id, observer=claim.observer_id, subject=claim.subject_id
    )
    return same.exclude(pk=claim.pk).order_by("created_at", "pk")
