"""Ends a belief that a later statement has outdated, for those who learned of that statement."""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from django.db.models import Q

from analysis.meaning.labels import ENDINGS
from claims import invariants, ledger
from claims.ledger import AuditInfo, Cause, Change
from claims.models import Claim, Proposal
from memories import statements
from memories.knowledge import Viewpoint
from memories.models import PairVerdict, Statement
from worlds.directory import Directory


def end_earlier(
    statement: Statement,
    observer: UUID,
    successor: Claim | None,
    when: AuditInfo,
    directory: Directory,
) -> None:
    """End the observer's claims that a statement has outdated."""
    endings = dict(statement.verdicts.filter(relation__in=ENDINGS).values_list("fact", "relation"))
    if not endings:
        return
    held = directory.simulation.claims.filter(observer=observer, active=True)
    for claim in held.filter(source__fact__in=endings).select_related("source"):
        if claim.source and claim != successor and _last_stated(claim).order < statement.order:
            _end(claim, statement, endings[claim.source.fact], successor, when, directory)


def end_if_outdated(claim: Claim, directory: Directory, without: Collection[int] = ()) -> None:
    """End a claim that its observer already knows to be outdated, leaving some statements out."""
    if not (claim.active and claim.source):
        return
    if not PairVerdict.objects.filter(fact=claim.source.fact, relation__in=ENDINGS).exists():
        return
    viewpoint, last = Viewpoint(claim.observer, directory.simulation), _last_stated(claim)
    memories = statements.believed(viewpoint).filter(via_narrator=False)
    known = statements.heard(viewpoint, memories).exclude(pk__in=without)
    for sequel in statements.sequels([last], known)[last.pk]:
        later = sequel.statement
        adopted = later.proposals.filter(observer=claim.observer_id, state=Proposal.State.COMMITTED)
        successor = next((proposal.claim for proposal in adopted), None)
        is_standing = successor and (successor.active or successor.ending)
        if sequel.is_ending and (is_standing or later.subject_id == claim.observer_id):
            memory = memories.get(atom=later.atom_id)
            when = AuditInfo(
                None, Cause.SUPERSEDED, memory.turn, memory.learned_at, memory.sequence
            )
            _end(claim, later, sequel.relation, successor, when, directory)
            return


def revive(claim: Claim, why: AuditInfo, directory: Directory) -> None:
    """Take up a claim again whose ending no longer counts, unless it has begun anew since."""
    again = invariants.siblings_of(claim).filter(active=True, source__isnull=False)
    twin = claim.source and again.filter(source__fact=claim.source.fact).first()
    twin = twin or invariants.active_duplicate(claim)
    claim.stand_again()
    values: dict[str, object] = {"merged_into": twin} if twin else {"active": True}
    ledger.commit(claim, values, why, always=True, directory=directory)


def _last_stated(claim: Claim) -> Statement:
    """Return the latest statement that a claim rests on."""
    adopted = Proposal.objects.filter(claim=claim).values("source")
    rows = statements.with_dates(
        Statement.objects.filter(Q(pk__in=adopted) | Q(pk=claim.source_id))
    )
    return max(rows, key=lambda statement: statement.order)


def _end(
    claim: Claim,
    statement: Statement,
    relation: str,
    successor: Claim | None,
    when: AuditInfo,
    directory: Directory,
) -> None:
    taken_up = claim.audits.filter(cause=Cause.AUTHOR, change_type=Change.REACTIVATE)
    if when.turn and taken_up.filter(sequence__gte=when.turn.sequence).exists():
        return  # The author has had the last word.
    values = {
        "active": False,
        "ended_by": statement,
        "ending": relation,
        "superseded_by": successor,
    }
    ledger.commit(claim, values, replace(when, cause=Cause.SUPERSEDED), directory=directory)
