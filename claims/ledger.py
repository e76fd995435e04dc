"""Writes every change of a claim: it checks it, raises the version and adds an audit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from uuid import UUID

from django.utils import timezone

from analysis.text.words import normal_form
from claims import conflict_detection, invariants
from claims.beliefs import snapshot
from claims.models import Audit, Claim, Evidence
from claims.models.audits import SIDES
from core.bulk_writes import insert_each, update_each
from core.errors import NotFound
from core.models import User
from memories.models import Remembrance
from worlds.clock import latest
from worlds.directory import Directory
from worlds.models import Turn

Change, Cause = Audit.Change, Audit.Cause
Snapshot = dict[str, Any]
REVERSIBLE = (Cause.FORGOTTEN, Cause.SET_ASIDE)  # These losses of evidence can be undone.
BY_STATEMENTS = (Cause.STATEMENT, Cause.SUPERSEDED)


@dataclass(frozen=True)
class AuditInfo:
    """Who changed a claim, why and when, for its audit."""

    author: User | None = None
    cause: str = Cause.AUTHOR
    turn: Turn | None = None
    story_time: int | None = None  # None means now.
    sequence: int | None = None


class Withdrawal(NamedTuple):
    claim: Claim
    remembrance_ids: list[int]
    occasion: AuditInfo


def locked(stale: Claim) -> Claim:
    """Read the claim again under its simulation's lock."""
    stale.simulation.lock()
    if (claim := stale.simulation.claims.filter(pk=stale.pk).first()) is None:
        raise NotFound
    return claim


def evidence_of(claim: Claim) -> dict[UUID, bool]:
    citations = Evidence.objects.filter(claim=claim.pk)
    return dict(citations.values_list("remembrance__atom", "supports"))


def commit(
    claim: Claim,
    values: dict[str, Any],
    occasion: AuditInfo,
    *,
    evidence: dict[UUID, bool] | None = None,
    always: bool = False,
    directory: Directory | None = None,
    with_forgotten: bool = False,
) -> None:
    """Save values and evidence under the lock. Unless `always`, do nothing if nothing differs."""
    cited = evidence_of(claim) if claim.version else {}
    evidence = cited if evidence is None else evidence
    before = snapshot(claim, cited.items()) if claim.version else None
    apply(claim, values)
    invariants.check_content(claim)
    holds = invariants.remembrances_for(claim, evidence, with_forgotten=with_forgotten)
    claim.unsupported = not any(evidence.values())
    if before == snapshot(claim, evidence.items()) and not always:
        return
    invariants.check_unique(claim)
    claim.version += 1
    claim.save(force_insert=before is None)
    if evidence != cited:
        if cited:
            claim.citations.all().delete()
        Evidence.objects.bulk_create(
            Evidence(claim=claim, remembrance_id=holds[memory_id], supports=supports)
            for memory_id, supports in evidence.items()
        )
    _audit(claim, _kind_of_change(before, claim), before, evidence, occasion)
    conflict_detection.review_claim(claim, directory or Directory(claim.simulation))


def withdraw_evidence(withdrawals: Sequence[Withdrawal]) -> None:
    """Remove citations from different claims, which stay, as beliefs outlast their reasons."""
    claims = [withdrawal.claim for withdrawal in withdrawals]
    cited = defaultdict(list)
    citations = Evidence.objects.filter(claim__in=claims)
    for row in citations.values("pk", "claim", "remembrance", "remembrance__atom", "supports"):
        cited[row["claim"]].append(row)
    dates = Audit.objects.filter(claim__in=claims).values_list("claim", "story_time", "sequence")
    last = {pk: (time, sequence) for pk, time, sequence in dates}
    gone, audits, now = [], [], timezone.now()
    for claim, remembrance_ids, occasion in withdrawals:
        evidence = {row["remembrance__atom"]: row["supports"] for row in cited[claim.pk]}
        before = snapshot(claim, evidence.items())
        for row in cited[claim.pk]:
            if row["remembrance"] in remembrance_ids:
                gone.append(row["pk"])
                del evidence[row["remembrance__atom"]]
        claim.unsupported, claim.updated_at = not any(evidence.values()), now
        claim.version += 1
        change = (Change.EVIDENCE_REMOVED, before, evidence, occasion)
        audits.append(_new_audit(claim, *change, last.get(claim.pk)))
    Evidence.objects.filter(pk__in=gone).delete()
    update_each(Claim, claims, ["unsupported", "version", "updated_at"])
    insert_each(Audit, audits)


def audit_lost_evidence(claim: Claim, occasion: AuditInfo) -> None:
    """Audit the evidence that a claim has lost since its last audit, if any."""
    before, evidence = claim.audits.latest("version").after, evidence_of(claim)
    if {pk for side in SIDES for pk in before[side]} != set(map(str, evidence)):
        claim.version += 1
        claim.save(update_fields=["version", "updated_at"])
        _audit(claim, Change.EVIDENCE_REMOVED, before, evidence, occasion)


def return_evidence(memory: Remembrance) -> None:
    """Cite a memory again whose loss was undone, and amend the audits as if it had never gone."""
    memory_id = str(memory.atom_id)
    losses = Audit.objects.filter(
        simulation=memory.simulation_id,
        observer=memory.character_id,
        cause__in=REVERSIBLE,
        evidence_memory_ids__icontains=memory_id,
    )
    # Citations from before a retcon were of other words, so they do not come back.
    if reworded := Remembrance.objects.values_list("retconned_at", flat=True).get(pk=memory.pk):
        losses = losses.filter(created_at__gt=reworded)
    for loss in {audit.claim_id: audit for audit in losses}.values():  # Take each claim's last.
        side = next(side for side in SIDES if memory_id in (loss.before or {})[side])
        later = list(loss.claim.audits.filter(version__gte=loss.version))
        if any(memory_id in audit.evidence_memory_ids for audit in later[1:]):
            continue  # The author has dealt with it since.
        later[0].evidence_memory_ids.remove(memory_id)
        if not later[0].evidence_memory_ids:
            later[0].change_type, later[0].cause = Change.UPDATE, Cause.RETCONNED
        for audit in later:
            for state in filter(None, (audit.before, audit.after)):
                state[side] = sorted({*state[side], memory_id})
                state["unsupported"] = not state["supporting_memory_ids"]
            audit.save()
        Evidence.objects.create(claim=loss.claim, remembrance_id=memory.pk, supports=SIDES[side])
        Claim.objects.filter(pk=loss.claim_id).update(unsupported=later[-1].after["unsupported"])


def rewrite(claim: Claim, old: str, new: str) -> None:
    """Put other words in place of derived ones, in the claim and all through its history."""
    if claim.statement == old:
        apply(claim, {"statement": new})
        if claim.active and (twin := invariants.active_duplicate(claim)):
            claim.active, claim.merged_into = False, twin
            claim.version += 1
            why = since_both_held(claim, twin, AuditInfo(cause=Cause.MERGE))
            _audit(claim, Change.DEACTIVATE, None, evidence_of(claim), why)
        claim.names_digest = ""
        claim.save()
    for audit in claim.audits.all():
        for state in filter(None, (audit.before, audit.after)):
            if state["statement"] == old:
                state.update(statement=new, normalized_statement=normal_form(new))
        audit.save(update_fields=["before", "after"])


def since_both_held(claim: Claim, twin: Claim, why: AuditInfo) -> AuditInfo:
    """Date the merge of two claims that turn out to be one, so that the past does not show both."""
    audits = claim.audits.latest("version"), twin.audits.earliest("version")
    times = [audit.story_time for audit in audits if audit.story_time is not None]
    sequence = max(audit.sequence for audit in audits)
    return replace(why, story_time=max(times, default=None), sequence=sequence)


def apply(claim: Claim, values: dict[str, Any]) -> None:
    """Set values on a claim and update its derived fields. Nothing is saved."""
    reworded = values.get("statement", claim.statement) != claim.statement
    for name, value in values.items():
        setattr(claim, name, value)
    claim.statement, claim.confidence = claim.statement.strip(), float(claim.confidence)
    if reworded and "normalized_statement" not in values:
        claim.normalized_statement = ""
    claim.normalized_statement = normal_form(claim.normalized_statement or claim.statement)
    claim.take_fingerprints()
    if claim.active:
        claim.stand_again()


def _kind_of_change(before: Snapshot | None, claim: Claim) -> str:
    if before is None:
        return Change.CREATE
    if before["active"] != claim.active:
        return Change.REACTIVATE if claim.active else Change.DEACTIVATE
    return Change.UPDATE


def _audit(
    claim: Claim, change: str, before: Snapshot | None, evidence: dict[UUID, bool], why: AuditInfo
) -> None:
    earlier = claim.audits.values_list("story_time", "sequence")
    if why.cause in BY_STATEMENTS:  # These are found late, when evidence may have faded already.
        earlier = earlier.exclude(change_type=Change.EVIDENCE_REMOVED)
    last = earlier.last() if before and why.story_time is not None else None
    _new_audit(claim, change, before, evidence, why, last).save(force_insert=True)


def _new_audit(
    claim: Claim,
    change: str,
    before: Snapshot | None,
    evidence: dict[UUID, bool],
    why: AuditInfo,
    last: tuple[int | None, int] | None,
) -> Audit:
    """Return an unsaved audit. `last` is the story time and the turn of the one before it."""
    simulation, after = claim.simulation, snapshot(claim, evidence.items())
    touched = {pk for side in SIDES for pk in {*(before or {}).get(side, [])} ^ {*after[side]}}
    time = simulation.now if why.story_time is None else why.story_time
    sequence = simulation.last_sequence if why.sequence is None else why.sequence
    if why.story_time is not None and last:
        # A deadline that had passed before the last change must not date this one before it.
        time, sequence = latest(why.story_time, last[0]), max(sequence, last[1])
    return Audit(
        claim=claim,
        simulation=simulation,
        observer_id=claim.observer_id,
        turn=why.turn,
        change_type=change,
        cause=str(why.cause),
        version=claim.version,
        before=before,
        after=after,
        evidence_memory_ids=sorted(touched),
        story_time=time,
        sequence=sequence,
        author=why.author,
    )
