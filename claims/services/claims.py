"""The changes that an author or a curator makes to claims."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from claims import invariants, ledger
from claims.conflict_detection import clash_of_claims, conflicts_of
from claims.ledger import AuditInfo, Cause
from claims.models import Claim, Conflict, Proposal
from claims.models.audits import CONTENT_FIELDS
from claims.services import supersession
from claims.stances import STARTING_CONFIDENCE, Stance, compatible
from core import removals
from core.database import truncate_wal_on_commit
from core.errors import Invalid, require_editable
from core.models import User
from memories.knowledge import local_ids
from worlds.directory import Directory
from worlds.models import Node, Simulation

EDITABLE = {*CONTENT_FIELDS, "active"}


class HeldClaim(NamedTuple):
    claim: Claim
    is_new: bool


@transaction.atomic
def hold_claim(
    *,
    simulation: Simulation,
    observer: Node,
    subject: Node,
    category: str,
    statement: str,
    stance: str = Stance.BELIEVES,
    confidence: float | None = None,
    normalized_statement: str = "",
    supporting_memory_ids: Iterable[UUID] = (),
    contradicting_memory_ids: Iterable[UUID] = (),
    author: User | None = None,
) -> HeldClaim:
    """Make a claim or, if the observer has made it before, merge into that one."""
    simulation.lock()
    evidence = _sides(simulation, supporting_memory_ids, contradicting_memory_ids)
    texts = {"statement": statement, "normalized_statement": normalized_statement}
    fresh = draft(simulation, observer, subject, stance, category=category, **texts)
    claim = find_duplicate(fresh) or fresh
    values: dict[str, Any] = {"active": True, "stance": str(stance)}
    if confidence is not None or claim.stance != stance:
        values["confidence"] = fresh.confidence if confidence is None else confidence
    ledger.commit(claim, values, AuditInfo(author), evidence=ledger.evidence_of(claim) | evidence)
    return HeldClaim(claim, is_new=claim is fresh)


def _sides(simulation: Simulation, *sides: Iterable[UUID]) -> dict[UUID, bool]:
    return invariants.sides_of(*(local_ids(simulation, ids) for ids in sides))


def draft(
    simulation: Simulation, observer: Node, subject: Node, stance: str, **content: str
) -> Claim:
    """Return a checked claim that is not saved yet."""
    invariants.check_parties(simulation, observer, subject)
    claim = Claim(simulation=simulation, observer=observer, subject=subject, **content)
    claim.stance, claim.confidence = str(stance), STARTING_CONFIDENCE.get(stance, 0)
    ledger.apply(claim, {})
    invariants.check_content(claim)
    return claim


def find_duplicate(fresh: Claim) -> Claim | None:
    same = invariants.duplicates(fresh)
    if sum(claim.active for claim in same) > 1:
        # Uncertainty fits both sides of a conflict, and must not quietly settle it.
        invariants.check_unique(fresh)
    for claim in same:
        claim.simulation = fresh.simulation
    return same[0] if same else None


@transaction.atomic
def revise_claim(
    *,
    claim: Claim,
    version: int | None,
    author: User | None = None,
    turn_evidence: bool = False,
    **edits: Any,
) -> Claim:
    """Edit a claim whose `version` the editor saw. A list of evidence replaces that side.

    With `turn_evidence`, evidence that is not given changes sides when the stance is reversed.
    """
    claim = ledger.locked(claim)
    invariants.check_version(claim, version)
    cited = ledger.evidence_of(claim)
    if turn_evidence and not compatible(edits.get("stance", claim.stance), claim.stance):
        cited = {memory_id: not supports for memory_id, supports in cited.items()}
    supporting = edits.pop("supporting_memory_ids", [pk for pk in cited if cited[pk]])
    contradicting = edits.pop("contradicting_memory_ids", [pk for pk in cited if not cited[pk]])
    require_editable(edits, EDITABLE)
    evidence = _sides(claim.simulation, supporting, contradicting)
    ledger.commit(claim, edits, AuditInfo(author), evidence=evidence)
    return claim


def set_active(
    *, claim: Claim, active: bool, version: int | None = None, author: User | None = None
) -> Claim:
    """Give a claim up or take it up again. It is kept, so that its history explains the past."""
    return revise_claim(claim=claim, version=version, author=author, active=active)


@transaction.atomic
def approve_claim(*, claim: Claim, author: User | None = None) -> Claim:
    """Record that someone has checked a claim that formed by itself."""
    claim = ledger.locked(claim)
    if claim.source_id and not claim.audits.filter(cause=Cause.REVIEW).exists():
        ledger.commit(claim, {}, AuditInfo(author, Cause.REVIEW), always=True)
    return claim


@transaction.atomic
def dismiss_claim(*, claim: Claim, author: User | None = None) -> Claim:
    """Give up a claim as a mistake. What it had superseded stands again."""
    claim, why = ledger.locked(claim), AuditInfo(author, Cause.AUTHOR)
    ledger.commit(claim, {"active": False}, why)
    for earlier in claim.supersedes.all():
        supersession.revive(earlier, why, Directory(claim.simulation))
    return claim


@transaction.atomic
def erase_claim(*, claim: Claim) -> None:
    """Delete a claim for good, with its audits, conflicts and proposals."""
    locked = ledger.locked(claim)
    # Its statements have been asked about, and must not form it again.
    asked = locked.proposals.exclude(source=None)
    asked.update(claim=None, statement="", state=Proposal.State.REJECTED)
    locked.delete()
    removals.record(removals.Kind.CLAIM, claim.pk, owner=claim.simulation.world.owner)
    truncate_wal_on_commit()


@transaction.atomic
def merge_claims(
    *,
    into: Claim,
    others: Sequence[Claim],
    author: User | None = None,
    cause: str = Cause.MERGE,
    **edits: Any,
) -> Claim:
    """Move the others' evidence to one claim, and deactivate them."""
    into, occasion = ledger.locked(into), AuditInfo(author, cause)
    parties = {(c.simulation_id, c.observer_id, c.subject_id) for c in [into, *others]}
    if len(parties) > 1 or not others or into in others:
        detail = _("Merge different claims that one observer holds about one subject.")
        raise Invalid(detail, code="cannot_merge")
    directory, evidence = Directory(into.simulation), ledger.evidence_of(into)
    for other in map(ledger.locked, others):
        # Evidence for an opposing claim counts against this one, unless it is reworded.
        opposed = "statement" not in edits and bool(clash_of_claims(into, other, directory))
        theirs = {pk: side != opposed for pk, side in ledger.evidence_of(other).items()}
        evidence = theirs | evidence
        between = conflicts_of(into) & conflicts_of(other)
        between.filter(choice="").update(
            choice=Conflict.Choice.MERGE,
            resolved_by=author,
            resolved_at=timezone.now(),
            **into.simulation.stamp,
        )
        values = {"active": False, "merged_into": into}
        ledger.commit(other, values, occasion, always=True, directory=directory)
    values = {"active": True, **edits}
    ledger.commit(into, values, occasion, evidence=evidence, always=True, directory=directory)
    return into
