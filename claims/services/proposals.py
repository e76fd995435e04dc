"""Checks and applies the changes of belief that a game or a model proposes."""

import copy
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from claims import invariants, ledger
from claims.conflict_detection import clash_of_claims
from claims.ledger import AuditInfo, Cause
from claims.models import Claim, Proposal
from claims.models.audits import SIDES
from claims.services import formation
from claims.services.claims import draft, find_duplicate
from claims.stances import Stance, adjusted, compatible
from core.errors import Conflict, Invalid, NotFound, Refusal
from core.models import User
from memories.knowledge import Viewpoint, known, local_ids
from worlds.directory import Directory
from worlds.models import Node, Turn

Action, State = Proposal.Action, Proposal.State

Asked = dict[str, Any]  # These are a proposal's fields, with `observer` and `subject` as names.


@transaction.atomic
def propose(
    *, turn: Turn, asked: Sequence[Asked | Refusal], author: User | None = None
) -> list[Proposal | Refusal]:
    """Commit the valid proposals or hold them for review. Return a refusal for each other one."""
    simulation = turn.simulation
    simulation.lock()
    if not simulation.turns.filter(pk=turn.pk).exists():
        raise NotFound
    directory = Directory(simulation)
    outcomes: list[Proposal | Refusal] = []
    for fields in asked:
        try:
            outcomes.append(
                fields if isinstance(fields, Refusal) else _submit(turn, fields, directory, author)
            )
        except Refusal as refusal:
            outcomes.append(refusal)
    return outcomes


@transaction.atomic
def review(*, proposal: Proposal, approve: bool, author: User | None = None) -> Proposal:
    """Approve or reject a proposal. Approval checks it again, as the claim may have changed."""
    simulation = proposal.simulation
    simulation.lock()
    if (waiting := simulation.proposals.filter(pk=proposal.pk, state=State.HELD).first()) is None:
        raise Conflict(_("This proposal is no longer waiting."), code="already_reviewed")
    waiting.state, waiting.reviewed_by = State.REJECTED, author
    try:
        if approve:
            with transaction.atomic():
                waiting.claim = _apply(waiting, author, Directory(simulation))
                waiting.state = State.COMMITTED
    except Refusal as refusal:
        waiting.state, waiting.code, waiting.detail = State.REFUSED, refusal.code, refusal.detail
    waiting.reviewed_after = simulation.last_sequence
    waiting.save()
    return waiting


def _submit(turn: Turn, fields: Asked, directory: Directory, author: User | None) -> Proposal:
    proposal = _build_proposal(turn, dict(fields), directory)
    proposal.proposed_by, proposal.sequence = author, turn.simulation.last_sequence
    with transaction.atomic():
        claim = _apply(proposal, author, directory)
        if turn.simulation.world.review_proposals:
            transaction.set_rollback(True)  # It is valid, but a reviewer must approve it first.
        else:
            proposal.claim, proposal.state = claim, State.COMMITTED
    proposal.save()
    return proposal


def _build_proposal(turn: Turn, fields: Asked, directory: Directory) -> Proposal:
    for name in fields.keys() & {"confidence", "normalized_statement"}:
        detail = _("Only an author sets this. A proposal cites evidence.")
        raise Invalid(detail, code="author_only", field=name)
    simulation, claim_id = turn.simulation, fields.pop("claim_id", None)
    observer_name, subject_name = fields.pop("observer", None), fields.pop("subject", None)
    observer = _named(observer_name, directory, invariants.observer_not_in_simulation)
    subject = _named(subject_name, directory, invariants.subject_not_visible)
    action = fields.pop("action", Action.REVISE if claim_id else Action.ASSERT)
    claim = None
    if action != Action.ASSERT or claim_id:
        claim = simulation.claims.filter(pk=claim_id).first()
        has_observer = claim and observer in (None, claim.observer)
        if not (claim and has_observer and subject in (None, claim.subject)):
            detail = _("This observer has no such claim in this simulation.")
            raise Invalid(detail, code="unknown_claim", field="claim_id")
        observer, subject = claim.observer, claim.subject
    if observer is None:
        raise invariants.observer_not_in_simulation()
    if subject is None:
        raise invariants.subject_not_visible()
    cited = {side: local_ids(simulation, fields.pop(side, [])) for side in SIDES}
    ids = {side: [str(pk) for pk in dict.fromkeys(cited[side])] for side in SIDES}
    parties = {"observer": observer, "subject": subject, "claim": claim}
    return Proposal(simulation=simulation, turn=turn, action=action, **parties, **ids, **fields)


def _named(name: str | None, directory: Directory, unknown: Callable[[], Refusal]) -> Node | None:
    if name is None:
        return None
    if (node := directory.names.lookup(name)) is None:
        raise unknown()
    return node


def _apply(proposal: Proposal, author: User | None, directory: Directory) -> Claim:
    if proposal.source:
        return formation.approve(proposal.source, proposal, author, directory)
    cited = invariants.sides_of(*(map(UUID, getattr(proposal, side)) for side in SIDES))
    claim = _target(proposal)
    invariants.remembrances_for(claim, cited)
    _check_turn(proposal, cited)
    if proposal.action == Action.RETRACT:
        values: dict[str, Any] = {"active": False}
    else:
        values = _revision(claim, proposal, cited, directory) if claim.version else {}
    evidence = ledger.evidence_of(claim) | cited
    occasion = AuditInfo(author, Cause.PROPOSAL, proposal.turn)
    ledger.commit(claim, values, occasion, evidence=evidence, directory=directory)
    return claim


def _target(proposal: Proposal) -> Claim:
    if proposal.claim_id:
        claim = proposal.simulation.claims.get(pk=proposal.claim_id)
        invariants.check_version(claim, proposal.version)
        return claim
    stance = proposal.stance or Stance.BELIEVES
    parties = (proposal.simulation, proposal.observer, proposal.subject)
    fresh = draft(*parties, stance, category=proposal.category, statement=proposal.statement)
    fresh.model = proposal.model
    return find_duplicate(fresh) or fresh


def _check_turn(proposal: Proposal, cited: dict[UUID, bool]) -> None:
    """Require that the observer witnessed the turn, or cites what they already knew by then."""
    turn, observer = proposal.turn, proposal.observer
    if Turn.objects.filter(pk=turn.pk).exclude(set_aside_at=None).exists():
        raise Invalid(_("This entry is set aside, so it changes no mind."), code="set_aside")
    remembered = known(Viewpoint(observer, proposal.simulation)).filter(atom__in=cited)
    if remembered.filter(sequence__gt=turn.sequence).exists():
        detail = _("This evidence comes from a later turn.")
        raise Invalid(detail, code="evidence_from_later_turn", field="supporting_memory_ids")
    if not cited and not turn.witnesses.filter(pk=observer.pk).exists():
        detail = _("%s did not witness this turn, and the proposal cites no memory.") % observer
        raise Invalid(detail, code="observer_absent", field="observer")


def _revision(
    claim: Claim, proposal: Proposal, cited: dict[UUID, bool], directory: Directory
) -> dict[str, Any]:
    """Return a claim's new values. Only evidence that it has never cited changes its confidence."""
    seen = {pk for ids in claim.audits.values_list("evidence_memory_ids", flat=True) for pk in ids}
    fresh = {supports for memory_id, supports in cited.items() if str(memory_id) not in seen}
    values: dict[str, Any] = {"active": True, "stance": proposal.stance or claim.stance}
    if proposal.claim_id:
        values["statement"] = proposal.statement or claim.statement
        values["category"] = proposal.category or claim.category
    revised = copy.copy(claim)
    ledger.apply(revised, values)
    if not compatible(revised.stance, claim.stance) or clash_of_claims(claim, revised, directory):
        detail = _("To reverse a belief, retract it and assert the opposite.")
        raise Invalid(detail, code="opposite_stance", field="stance")
    if not claim.active and True not in fresh:
        detail = _("This claim was given up. Only new supporting evidence revives it.")
        raise Invalid(detail, code="no_new_evidence", field="supporting_memory_ids")
    if not fresh and any(getattr(claim, name) != value for name, value in values.items()):
        detail = _("Changing a claim takes evidence that it has not cited before.")
        raise Invalid(detail, code="no_new_evidence", field="supporting_memory_ids")
    confidence = adjusted(claim.confidence, supported=True in fresh, contradicted=False in fresh)
    return values | {"confidence": confidence}
