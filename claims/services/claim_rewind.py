from claims import beliefs, conflict_detection, invariants, ledger
from claims.beliefs import Belief
from claims.ledger import AuditInfo, Cause
from claims.models import Claim, Evidence, Proposal
from worlds.directory import Directory
from worlds.models import Simulation
from worlds.moments import Moment

UNDATED = {"sequence": 0, "story_time": None}


def rewind(simulation: Simulation, turn: int) -> None:
    """Restore every belief to its state before the next turn. The memories are rewound first."""
    later = simulation.audits.filter(sequence__gt=turn)
    changed = list(later.order_by().values_list("claim", flat=True).distinct())
    later.delete()
    simulation.proposals.filter(sequence__gt=turn).delete()
    reviewed = simulation.proposals.filter(reviewed_after__gt=turn)
    reviewed.filter(action=Proposal.Action.ASSERT).update(claim=None)
    reviewed.update(
        state=Proposal.State.HELD, reviewed_by=None, reviewed_after=None, code="", detail=""
    )
    simulation.claims.filter(audits=None).delete()
    _reopen_conflicts(simulation, turn)

    rows = simulation.claims.filter(pk__in=changed)
    earlier = beliefs.load(beliefs.as_of(rows, Moment(turn=turn)))
    rows.update(active=False)  # Otherwise one could collide with a duplicate not yet restored.
    for belief in earlier:
        belief.claim.simulation = simulation
        _restore(belief)
    directory = Directory(simulation)
    for claim in rows.all():
        conflict_detection.review_claim(claim, directory)


def _restore(belief: Belief) -> None:
    claim = belief.claim
    # Two that were held apart then may have become one since, as when characters are merged.
    twin = claim.active and invariants.active_duplicate(claim)
    claim.active &= not twin
    claim.save()
    Claim.objects.filter(pk=claim.pk).update(updated_at=claim.audits.latest("version").created_at)
    claim.citations.all().delete()
    Evidence.objects.bulk_create(belief.citations)
    ledger.audit_lost_evidence(claim, AuditInfo(cause=Cause.RETCONNED))
    if twin:
        ledger.commit(claim, {"merged_into": twin}, AuditInfo(cause=Cause.MERGE), always=True)


def _reopen_conflicts(simulation: Simulation, turn: int) -> None:
    for conflict in simulation.conflicts.filter(sequence__gt=turn):
        same = simulation.conflicts.filter(fingerprint=conflict.fingerprint)
        if same.filter(choice="").exists():
            conflict.delete()
        else:
            row = same.filter(pk=conflict.pk)
            row.update(choice="", resolved_by=None, resolved_at=None, has_lapsed=False, **UNDATED)
