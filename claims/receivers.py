"""Keeps beliefs in step with the memories that they rest on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext as _

from claims import detection, ledger
from claims.ledger import Occasion
from claims.models import Claim, Evidence, Proposal
from memories import signals
from memories.models import Remembrance
from memories.signals import Loss
from worlds.directory import Directory
from worlds.models import Turn
from worlds.signals import turn_reworded


@receiver(signals.remembrances_lost)
def withdraw_evidence(losses: list[Loss], **kwargs: Any) -> None:
    by_id = {loss.remembrance_id: loss for loss in losses}
    detection.close_memory_conflicts(list(by_id))
    gone: dict[tuple[Claim, Occasion], list[int]] = defaultdict(list)
    for cited in _citing(list(by_id)):
        loss = by_id[cited.remembrance_id]
        occasion = Occasion(loss.author, loss.cause, loss.turn, loss.story_time, loss.sequence)
        gone[cited.claim, occasion].append(cited.remembrance_id)
    for claim, occasion in sorted(gone, key=lambda group: group[1].story_time or 0):
        claim.refresh_from_db(fields=["version", "unsupported"])
        ledger.withdraw_evidence(claim, gone[claim, occasion], occasion)


@receiver(signals.remembrances_worded)
def look_for_conflicts(memories: list[Remembrance], directory: Directory, **kwargs: Any) -> None:
    detection.review_memories(memories, directory)


@receiver(turn_reworded)
def refuse_stale_proposals(turn: Turn, **kwargs: Any) -> None:
    turn.proposals.filter(state=Proposal.State.HELD).update(
        state=Proposal.State.REFUSED,
        code="turn_changed",
        detail=_("The entry was changed while this proposal waited."),
    )


def _citing(remembrance_ids: list[int]) -> Iterator[Evidence]:
    for start in range(0, len(remembrance_ids), detection.BATCH):
        some = remembrance_ids[start : start + detection.BATCH]
        yield from Evidence.objects.filter(remembrance__in=some).select_related("claim__simulation")
