"""Takes back what formed from statements, once it turns out that someone never learned them."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from claims import ledger
from claims.ledger import AuditInfo, Cause, Change, Withdrawal
from claims.models import Claim, Proposal
from claims.services import supersession
from worlds.directory import Directory


def withdraw(
    ids: Collection[int], observer: UUID | None = None, cause: str = Cause.RETCONNED
) -> None:
    """Undo these statements for one observer, or for all. The caller holds the lock."""
    whose = Q(observer=observer) if observer else Q()
    proposals = Proposal.objects.filter(whose, source__in=ids)
    claims = Claim.objects.filter(whose).select_related("source", "simulation__world")
    sourced = claims.filter(source__in=ids)
    if cause == Cause.SET_ASIDE:  # The line may come back, and what the author rejected must not.
        dismissed = {"active": False, "ending": "", "audits__cause": Cause.AUTHOR}
        kept = list(sourced.filter(**dismissed).values_list("pk", flat=True))
        proposals = proposals.exclude(claim__in=kept).exclude(state=Proposal.State.REJECTED)
        sourced = sourced.exclude(pk__in=kept)
    citing = list(proposals.exclude(claim=None).values_list("claim", "source__atom"))
    proposals.delete()
    for claim in sourced.order_by("active"):
        claim.refresh_from_db(fields=["active", "merged_into", "version"])
        _lose_source(claim, cause)
    for claim_id, atom in citing:
        still_citing = claims.filter(pk=claim_id, citations__remembrance__atom=atom)
        for claim in still_citing.exclude(proposals__source__atom=atom):
            cited = claim.citations.filter(remembrance__atom=atom).values_list(
                "remembrance", flat=True
            )
            ledger.withdraw_evidence([Withdrawal(claim, list(cited), AuditInfo(cause=cause))])
    for claim in claims.filter(ended_by__in=ids):
        # It is dated like the ending, so that no moment of the past shows that.
        ended = claim.audits.filter(change_type=Change.DEACTIVATE).latest("version")
        why = AuditInfo(None, cause, None, ended.story_time, ended.sequence)
        supersession.revive(claim, why, directory := Directory(claim.simulation))
        supersession.end_if_outdated(claim, directory, without=ids)


def _lose_source(claim: Claim, cause: str) -> None:
    """Give a claim the words and the date of its next statement. With none left, it goes."""
    old = claim.source.text if claim.source else ""
    others = claim.proposals.filter(source__isnull=False, state=Proposal.State.COMMITTED)
    is_reworded = claim.statement != old
    if heir := others.select_related("source", "turn").order_by("turn__sequence").first():
        claim.source = heir.source
        before = claim.audits.filter(sequence__lt=heir.turn.sequence)
        before.update(sequence=heir.turn.sequence, story_time=heir.turn.story_time)
    elif is_reworded:
        claim.source = None  # The author has made it their own.
    else:
        merged = list(Claim.objects.filter(merged_into=claim, source__isnull=False))
        claim.delete()
        for each in merged:
            supersession.revive(each, AuditInfo(cause=cause), Directory(each.simulation))
        return
    claim.save(update_fields=["source"])
    ledger.rewrite(claim, old, claim.source.text if claim.source else claim.statement)
