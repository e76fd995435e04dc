"""Keeps beliefs in step with the memories that they rest on."""

from collections import defaultdict
from itertools import zip_longest
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import receiver
from django.utils.translation import gettext as _

from claims import conflict_detection, ledger
from claims.ledger import AuditInfo, Withdrawal
from claims.models import Audit, Claim, Evidence, Proposal
from claims.models.audits import SIDES
from claims.services import formation, withdrawal
from core import removals
from memories import signals
from memories.models import MemoryAtom, Remembrance, Statement
from memories.signals import Cause, Loss
from worlds.directory import Directory
from worlds.models import Turn
from worlds.signals import turn_reworded

RETROACTIVE = (Cause.ERASED, Cause.RETCONNED, Cause.REASSIGNED, Cause.SET_ASIDE)
TEXT_CHANGED = (Cause.RETCONNED, Cause.REWORDED)
BY_AN_AUTHOR = (Audit.Cause.AUTHOR, Audit.Cause.MERGE, Audit.Cause.RESOLUTION)


@receiver(signals.remembrances_lost)
def withdraw_statements(losses: list[Loss], **kwargs: Any) -> None:
    causes = {loss.remembrance_id: loss.cause for loss in losses if loss.cause in RETROACTIVE}
    rows = Remembrance.objects.filter(pk__in=causes, atom__statements__isnull=False)
    lost = defaultdict(list)
    for pk, observer, statement in rows.values_list("pk", "character", "atom__statements"):
        lost[observer, causes[pk]].append(statement)
    for (observer, cause), ids in lost.items():
        withdrawal.withdraw(ids, observer, cause)


@receiver(signals.remembrances_lost)
def drop_the_models_conclusions(losses: list[Loss], **kwargs: Any) -> None:
    """Delete the claims that only a model drew from a lost memory, unless an author edited them."""
    undone = [loss.remembrance_id for loss in losses if loss.cause in RETROACTIVE]
    rows = Remembrance.objects.filter(pk__in=undone)
    theirs = rows.filter(turn=OuterRef("turn"), character=OuterRef("observer"))
    drawn = Proposal.objects.filter(Exists(theirs), turn__in=rows.values("turn")).exclude(model="")
    if undone and (claims := list(drawn.values_list("claim", flat=True))):
        drawn.delete()
        touched = Audit.objects.filter(claim=OuterRef("pk"), cause__in=BY_AN_AUTHOR)
        orphans = Claim.objects.filter(pk__in=claims, proposals=None).exclude(model="")
        orphans.exclude(Exists(touched)).delete()


@receiver(signals.remembrances_lost)
def withdraw_evidence(losses: list[Loss], **kwargs: Any) -> None:
    by_id = {loss.remembrance_id: loss for loss in losses}
    conflict_detection.close_memory_conflicts(list(by_id))
    gone: dict[UUID, dict[AuditInfo, list[int]]] = defaultdict(lambda: defaultdict(list))
    faded = set()
    citations = Evidence.objects.filter(remembrance__in=list(by_id))
    for claim_id, pk, reason in citations.values_list(
        "claim", "remembrance", "remembrance__reason"
    ):
        loss = by_id[pk]
        occasion = AuditInfo(loss.author, loss.cause, loss.turn, loss.story_time, loss.sequence)
        gone[claim_id][occasion].append(pk)
        if reason == Remembrance.Reason.TIME and loss.author is None:
            faded.add(pk)
    claims = Claim.objects.prefetch_related("simulation").in_bulk(gone)
    histories = [
        [
            Withdrawal(claims[pk], occasions[occasion], occasion)
            for occasion in sorted(occasions, key=lambda each: each.story_time or 0)
        ]
        for pk, occasions in gone.items()
    ]
    # Each round takes the next loss of every claim that has one.
    for round_ in zip_longest(*histories):
        ledger.withdraw_evidence(withdrawals := [each for each in round_ if each])
        for claim, ids, occasion in withdrawals:
            # A belief that formed by itself goes with its evidence, unless that merely faded.
            is_taken = occasion.cause in (Cause.FORGOTTEN, Cause.REWORDED) and faded.isdisjoint(ids)
            if claim.source_id and claim.unsupported and is_taken:
                ledger.commit(claim, {"active": False}, occasion, with_forgotten=True)


@receiver(signals.remembrances_lost)
def refuse_proposals_on_changed_evidence(losses: list[Loss], **kwargs: Any) -> None:
    """Refuse them now: a retconned memory keeps its id, so a later check would not notice."""
    changed = [loss.remembrance_id for loss in losses if loss.cause in TEXT_CHANGED]
    if not changed:
        return
    rows = Remembrance.objects.filter(pk__in=changed)
    gone = {(who, str(atom)) for who, atom in rows.values_list("character", "atom")}
    waiting = Proposal.objects.filter(
        simulation__in=rows.values("simulation"),
        state=Proposal.State.HELD,
        observer__in={who for who, _atom in gone},
    )
    cited = ((p, pk) for p in waiting for side in SIDES for pk in getattr(p, side))
    stale = {proposal.pk for proposal, pk in cited if (proposal.observer_id, pk) in gone}
    detail = _("A memory that it cites was changed while it waited.")
    _refuse(waiting.filter(pk__in=stale), "evidence_changed", detail)


@receiver(signals.forgetting_undone)
def return_evidence(memories: list[Remembrance], **kwargs: Any) -> None:
    losses = Audit.objects.filter(simulation=memories[0].simulation_id, cause__in=ledger.REVERSIBLE)
    cited = {pk for ids in losses.values_list("evidence_memory_ids", flat=True) for pk in ids}
    for memory in memories:
        if str(memory.atom_id) in cited:
            ledger.return_evidence(memory)


@receiver(signals.beliefs_to_erase)
def erase_conclusions(atom: MemoryAtom, **kwargs: Any) -> None:
    simulation, memory_id = atom.simulation, str(atom.pk)
    citing = simulation.audits.filter(evidence_memory_ids__icontains=memory_id)
    claim_ids = set(citing.values_list("claim", flat=True))
    removals.record(removals.Kind.CLAIM, *claim_ids, owner=simulation.world.owner)
    simulation.claims.filter(pk__in=claim_ids).delete()
    for side in SIDES:
        simulation.proposals.filter(**{f"{side}__icontains": memory_id}).delete()


@receiver(signals.remembrances_worded)
def look_for_conflicts(
    memories: list[Remembrance], new: set[int], directory: Directory, **kwargs: Any
) -> None:
    conflict_detection.review_memories(memories, new, directory)


@receiver(signals.remembrances_worded)
def reconcile_beliefs(
    memories: list[Remembrance], new: set[int], directory: Directory, **kwargs: Any
) -> None:
    if read := [m for m in memories if m.turn_id and not (m.pk in new and m.atom.unread)]:
        formation.reconcile(read, directory)


@receiver(signals.statements_found)
def form_beliefs(atoms: list[MemoryAtom], directory: Directory, **kwargs: Any) -> None:
    memories = Remembrance.objects.filter(atom__in=atoms).select_related("turn")
    formation.reconcile(list(memories.defer("embedding").order_by("pk")), directory)


@receiver(signals.statements_dropping)
def withdraw_dropped_statements(statements: list[Statement], **kwargs: Any) -> None:
    withdrawal.withdraw([statement.pk for statement in statements])


@receiver(signals.statement_reworded)
def follow_rewording(statement: Statement, old_text: str, **kwargs: Any) -> None:
    statement.proposals.filter(statement=old_text).update(statement=statement.text)
    for claim in statement.claims.all():
        ledger.rewrite(claim, old_text, statement.text)


@receiver(turn_reworded)
def refuse_stale_proposals(turn: Turn, **kwargs: Any) -> None:
    waiting = turn.proposals.filter(state=Proposal.State.HELD)
    _refuse(waiting, "turn_changed", _("The entry was changed while this proposal waited."))


def _refuse(proposals: QuerySet[Proposal], code: str, detail: str) -> None:
    proposals.update(state=Proposal.State.REFUSED, code=code, detail=detail)
