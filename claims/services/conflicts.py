"""Resolves conflicts. The conflict stores the choice, and each side's history stores its effect."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from claims import ledger
from claims.ledger import AuditInfo, Cause
from claims.models import Conflict
from claims.services.claims import merge_claims
from claims.stances import STARTING_CONFIDENCE, Stance
from core import errors
from core.models import User
from memories.models import Remembrance
from memories.services import curation

Choice = Conflict.Choice

DOUBTFUL = STARTING_CONFIDENCE[Stance.UNCERTAIN]  # Either side of a doubt keeps at most this.


@transaction.atomic
def resolve_conflict(
    *,
    conflict: Conflict,
    choice: str,
    statement: str = "",
    stance: str = "",
    author: User | None = None,
) -> Conflict:
    """Apply a choice. A merge needs the `statement` that replaces both, and may set a `stance`."""
    simulation = conflict.simulation
    simulation.lock()
    if (current := simulation.conflicts.filter(pk=conflict.pk, choice="").first()) is None:
        detail = _("This conflict has been resolved, or one of its sides has changed.")
        raise errors.Conflict(detail, code="already_resolved")
    if choice not in Choice.values:
        raise errors.Invalid(_("Use one of: %s.") % ", ".join(Choice.values), field="choice")
    if choice == Choice.MERGE and not statement.strip():
        raise errors.Invalid(_("Write what the character makes of the two."), field="statement")
    current.choice, current.resolved_by, current.resolved_at = choice, author, timezone.now()
    current.sequence, current.story_time = simulation.last_sequence, simulation.now
    current.save()
    if current.claims:
        _resolve_claims(current, statement, stance or Stance.BELIEVES, author)
    else:
        _resolve_memories(current, statement, author)
    return current


def _resolve_claims(conflict: Conflict, statement: str, stance: str, author: User | None) -> None:
    first, second = conflict.claims
    if conflict.choice == Choice.MERGE:
        confidence = STARTING_CONFIDENCE.get(stance, 0)
        edits = {"statement": statement, "stance": str(stance), "confidence": confidence}
        merge_claims(into=first, others=[second], author=author, cause=Cause.RESOLUTION, **edits)
        return
    loser = {Choice.KEEP_FIRST.value: second, Choice.KEEP_SECOND.value: first}.get(conflict.choice)
    for claim in sorted((first, second), key=lambda claim: claim != loser):
        values: dict[str, Any] = {"active": claim != loser}
        if conflict.choice == Choice.KEEP_BOTH:
            values["confidence"] = min(claim.confidence, DOUBTFUL)
        ledger.commit(claim, values, AuditInfo(author, Cause.RESOLUTION), always=True)


def _resolve_memories(conflict: Conflict, statement: str, author: User | None) -> None:
    """Change only this character's memories. Resolving overrides the lock on long-term ones."""
    first, second = conflict.memories
    if conflict.choice == Choice.KEEP_BOTH:
        for memory in (first, second):
            doubt: dict[str, Any] = {"stance": Remembrance.Stance.DOUBT.value}
            doubt["confidence"] = min(memory.confidence, DOUBTFUL)
            curation.revise_memory(memory=memory, author=author, override=True, **doubt)
    elif conflict.choice != Choice.DISMISS:
        # A merge lives on in the later memory, which has the longer time left.
        loser = second if conflict.choice == Choice.KEEP_FIRST else first
        curation.forget_memory(
            memory=loser, reason=Remembrance.Reason.REPLACED, author=author, override=True
        )
    if conflict.choice == Choice.MERGE:
        importance = max(first.importance, second.importance)
        curation.revise_memory(
            memory=second, author=author, override=True, content=statement, importance=importance
        )
