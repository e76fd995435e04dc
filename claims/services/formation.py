"""Turns the statements that characters witness into their beliefs. The caller holds the lock.

Each statement makes one proposal for each witness. That row stays, whatever becomes of it, so the
same entry never asks twice.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from claims import conflict_detection, invariants, ledger
from claims.ledger import AuditInfo, Cause
from claims.models import Audit, Claim, Proposal
from claims.services import supersession, withdrawal
from claims.stances import STARTING_CONFIDENCE, Stance, adjusted
from core import limits
from core.models import User
from memories.aging import Fate
from memories.models import Remembrance, Statement
from memories.statements import DISBELIEF, with_dates
from worlds.directory import Directory
from worlds.models import EventType

State = Proposal.State


def reconcile(memories: Sequence[Remembrance], directory: Directory) -> None:
    """Bring the beliefs of these memories' holders in step with the statements in them."""
    stated = defaultdict(list)
    rows = Statement.objects.filter(atom__in={memory.atom_id for memory in memories})
    for statement in with_dates(rows).order_by("start"):
        stated[statement.atom_id].append(statement)
    if not stated:
        return
    asked = set(Proposal.objects.filter(source__in=rows).values_list("source", "observer"))
    for memory in sorted(memories, key=lambda memory: memory.sequence):
        for statement in stated[memory.atom_id]:
            is_asked = (statement.pk, memory.character_id) in asked
            is_open = directory.simulation.world.forms_beliefs and _retains(memory, statement)
            if not _took_in(memory, statement):
                cause = Cause.SET_ASIDE if memory.is_set_aside else Cause.RETCONNED
                withdrawal.withdraw([statement.pk], memory.character_id, cause)
            elif is_asked:
                _follow_date(memory)
                if is_open and not memory.is_forgotten:
                    _cite_again(statement, memory, directory)
            elif is_open and not statement.is_doubtful:
                _propose(statement, memory, directory)
    conflict_detection.review_statements(rows, directory)


def _took_in(memory: Remembrance, statement: Statement) -> bool:
    """Tell whether a witness heard the statement, and could take it for true."""
    is_real = memory.event_type != EventType.DREAMED and memory.stance not in DISBELIEF
    is_lost = memory.is_blurred and statement.quote not in memory.wording
    return is_real and not (is_lost or memory.via_narrator or memory.is_set_aside)


def _retains(memory: Remembrance, statement: Statement) -> bool:
    """Tell whether it is still there. What time has taken would have formed its belief before."""
    is_held = not memory.is_forgotten or memory.reason == Remembrance.Reason.TIME
    return is_held and (not memory.wording or statement.quote in memory.wording)


def _follow_date(memory: Remembrance) -> None:
    """Move the audits that an entry caused along with the entry."""
    caused = Audit.objects.filter(turn=memory.turn_id, observer=memory.character_id)
    caused = caused.filter(cause__in=ledger.BY_STATEMENTS, sequence=memory.sequence)
    caused.exclude(story_time=memory.learned_at).update(story_time=memory.learned_at)


def _cite_again(statement: Statement, memory: Remembrance, directory: Directory) -> None:
    """Return a restored or reworded memory to the claim that has nothing else to rest on."""
    adopted = statement.proposals.filter(observer=memory.character_id, state=State.COMMITTED)
    claims = Claim.objects.filter(proposals__in=adopted, merged_into=None, ending="")
    for claim in claims.filter(Q(active=False) | Q(unsupported=True)).exclude(source=None):
        if not (_is_given_up(claim) or claim.is_rejection or invariants.active_duplicate(claim)):
            cited, why = (
                ledger.evidence_of(claim) | {memory.atom_id: True},
                AuditInfo(cause=Cause.STATEMENT),
            )
            ledger.commit(claim, {"active": True}, why, evidence=cited, directory=directory)
            supersession.end_if_outdated(claim, directory)


def _propose(statement: Statement, memory: Remembrance, directory: Directory) -> None:
    simulation, is_reviewed = directory.simulation, directory.simulation.world.review_proposals
    when = AuditInfo(None, Cause.STATEMENT, memory.turn, memory.learned_at, memory.sequence)
    if statement.subject_id == memory.character_id:  # Nobody holds a claim about themselves.
        if not is_reviewed:
            supersession.end_earlier(statement, memory.character_id, None, when, directory)
        return
    proposal = Proposal(
        simulation=simulation,
        turn=memory.turn,
        sequence=memory.sequence,
        source=statement,
        observer=directory.nodes[memory.character_id],
        subject=directory.nodes[statement.subject_id],
        category=statement.category,
        statement=statement.text,
        stance=Stance.BELIEVES,
        supporting_memory_ids=[str(memory.atom_id)],
    )
    if not is_reviewed:
        proposal.claim = _adopt(statement, memory, when, directory)
        proposal.state = State.COMMITTED
    proposal.save()


def approve(
    statement: Statement, proposal: Proposal, author: User | None, directory: Directory
) -> Claim:
    """Adopt a statement that was held for review. It counts from now."""
    memory = statement.atom.remembrances.get(character=proposal.observer_id)
    if not _retains(memory, statement):
        raise invariants.evidence_not_remembered(proposal.observer, memory.atom_id, supports=True)
    return _adopt(statement, memory, AuditInfo(author, Cause.REVIEW, memory.turn), directory)


def _adopt(
    statement: Statement, memory: Remembrance, when: AuditInfo, directory: Directory
) -> Claim:
    """Make the statement a claim, or further evidence for the claim that says the same."""
    fresh = Claim(
        simulation=directory.simulation,
        observer=directory.nodes[memory.character_id],
        subject=directory.nodes[statement.subject_id],
        category=statement.category,
        statement=statement.text,
        stance=Stance.BELIEVES.value,
        confidence=STARTING_CONFIDENCE[Stance.BELIEVES],
        source=statement,
    )
    ledger.apply(fresh, {})
    claim = _same_claim(fresh, statement) or fresh
    claim.simulation = directory.simulation
    if claim.version and _is_given_up(claim):
        return claim  # The author's word stands.
    if claim.version and claim.source and when.sequence is not None:
        _begin_earlier(claim, claim.source, statement, memory)
    cited, values = ledger.evidence_of(claim) if claim.version else {}, {}
    if claim.version and memory.atom_id not in cited and not claim.is_rejection:
        confidence = adjusted(claim.confidence, supported=True, contradicted=False)
        values = {"confidence": confidence, "active": not claim.ending}
    if len(cited) < limits.EVIDENCE_PER_CLAIM:
        cited = {memory.atom_id: not claim.is_rejection} | cited
    ledger.commit(claim, values, when, evidence=cited, directory=directory, with_forgotten=True)
    if memory.is_forgotten and memory.atom_id in cited:
        step = memory.transitions.filter(kind=Fate.FORGET).latest("pk")
        faded = AuditInfo(None, Cause.FORGOTTEN, None, step.story_time, step.sequence)
        ledger.withdraw_evidence([ledger.Withdrawal(claim, [memory.pk], faded)])
    supersession.end_earlier(statement, memory.character_id, claim, when, directory)
    if claim is fresh:
        supersession.end_if_outdated(claim, directory)
    return claim


def _begin_earlier(
    claim: Claim, source: Statement, statement: Statement, memory: Remembrance
) -> None:
    """Give a claim the words and the date of a statement that was made before its source."""
    later = claim.audits.filter(change_type=Audit.Change.CREATE, sequence__gt=memory.sequence)
    if later.update(sequence=memory.sequence, story_time=memory.learned_at, turn=memory.turn):
        claim.source = statement
        ledger.rewrite(claim, source.text, statement.text)


def _same_claim(fresh: Claim, statement: Statement) -> Claim | None:
    """Return the claim that a statement repeats. One that had ended before it begins anew."""
    if twin := invariants.active_duplicate(fresh):
        return twin
    for claim in invariants.siblings_of(fresh).filter(source__fact=statement.fact).reverse():
        claim = claim.merged_into or claim
        has_ended = claim.ending and not (claim.ended_by and claim.ended_by.order > statement.order)
        if not has_ended and (claim.active or not invariants.active_duplicate(claim)):
            return claim
    return None


def _is_given_up(claim: Claim) -> bool:
    """Tell whether someone gave a claim up. One that went with its evidence can come back."""
    if claim.active or claim.ending:
        return False
    last = claim.audits.filter(change_type=Audit.Change.DEACTIVATE).last()
    return last is None or last.cause not in (Cause.FORGOTTEN, Cause.REWORDED)
