"""Moves the beliefs by and about the dropped character. One that is then held twice is merged."""

from django.db.models import Q

from analysis.text.words import normal_form
from claims import conflict_detection, invariants, ledger
from claims.ledger import AuditInfo, Cause
from claims.models import Claim, Conflict, Proposal
from claims.services import supersession, withdrawal
from core import limits
from core.models import User
from stories.corrections.merging.texts import Rewrite
from worlds.directory import Directory
from worlds.models import Node, Simulation

ACCEPTED = (Conflict.Choice.KEEP_BOTH, Conflict.Choice.DISMISS)


def withdraw_formed(simulation: Simulation, keep: Node, drop: Node) -> None:
    """Take back what the dropped character came to believe by themselves.

    It forms again from the joined memories, so that what one of the two heard ends what the other
    believed. A claim that somebody has worked on stays, and takes the place of its counterpart.
    """
    if not simulation.world.forms_beliefs or simulation.world.review_proposals:
        return
    adopted = simulation.proposals.filter(source__isnull=False, state=Proposal.State.COMMITTED)
    untouched = adopted.exclude(claim__in=simulation.claims.filter(audits__author__isnull=False))
    sources = untouched.values_list("source", flat=True)
    withdrawal.withdraw(list(sources.filter(observer=drop)), drop.pk)
    staying = adopted.filter(observer=drop).values("source")
    withdrawal.withdraw(list(sources.filter(observer=keep, source__in=staying)), keep.pk)


def move_claims(
    simulation: Simulation, keep: Node, drop: Node, rewrite: Rewrite, author: User | None
) -> list[Claim]:
    """Return the claims that changed. Their evidence must be the kept character's already."""
    affected = Q(observer=drop) | Q(subject=drop) | Q(statement__contains="@")
    directory, moved = Directory(simulation), []
    for pk in (
        simulation.claims.filter(affected).order_by("created_at").values_list("pk", flat=True)
    ):
        claim = simulation.claims.get(pk=pk)  # An earlier one may have been merged into it.
        if _reword(claim, rewrite) | _reassign(claim, keep, drop):
            _save(claim, directory, AuditInfo(author, Cause.MERGE))
            moved.append(claim)
    return moved


def review(simulation: Simulation, keep: Node, moved: list[Claim]) -> None:
    """End what the merge shows to be outdated, and keep one conflict for each pair of memories."""
    directory = Directory(simulation)
    for claim in simulation.claims.filter(pk__in=[claim.pk for claim in moved]):
        supersession.end_if_outdated(claim, directory)
        conflict_detection.review_claim(claim, directory)
    settled: set[frozenset[int | None]] = set()
    between_memories = simulation.conflicts.filter(observer=keep, first_claim=None)
    for conflict in between_memories.filter(choice__in=["", *ACCEPTED]).order_by("-choice"):
        sides = frozenset([conflict.first_memory_id, conflict.second_memory_id])
        if sides in settled:
            conflict.delete()
        settled.add(sides)


def _reword(claim: Claim, rewrite: Rewrite) -> bool:
    if (statement := rewrite(claim.statement)) == claim.statement:
        return False
    is_derived = claim.normalized_statement == normal_form(claim.statement)
    normalized = "" if is_derived else claim.normalized_statement
    ledger.apply(claim, {"statement": statement, "normalized_statement": normalized})
    return True


def _reassign(claim: Claim, keep: Node, drop: Node) -> bool:
    roles = [role for role in ("observer", "subject") if getattr(claim, f"{role}_id") == drop.pk]
    for role in roles:
        setattr(claim, role, keep)
    return bool(roles)


def _save(claim: Claim, directory: Directory, occasion: AuditInfo) -> None:
    twin = invariants.active_duplicate(claim)
    if twin is None or not claim.active:
        claim.save()
        return
    cited = ledger.evidence_of(twin)
    cited |= {pk: side for pk, side in ledger.evidence_of(claim).items() if pk not in cited}
    evidence = dict(list(cited.items())[: limits.EVIDENCE_PER_CLAIM])
    occasion = ledger.since_both_held(claim, twin, occasion)
    ledger.commit(claim, {"active": False, "merged_into": twin}, occasion, directory=directory)
    ledger.commit(twin, {}, occasion, evidence=evidence, always=True, directory=directory)
