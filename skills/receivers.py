from typing import Any

from django.dispatch import receiver

from memories.models import Remembrance
from memories.signals import Cause, Loss, remembrances_lost
from skills.models import Practice


@receiver(remembrances_lost)
def delete_unwitnessed_uses(losses: list[Loss], **kwargs: Any) -> None:
    """Delete a character's skill uses in an entry that they no longer witness."""
    for loss in losses:
        if loss.cause is Cause.REASSIGNED:
            gone = Remembrance.objects.filter(pk=loss.remembrance_id)
            theirs = Practice.objects.filter(skill__character__in=gone.values("character"))
            theirs.filter(turn__in=gone.values("turn")).delete()
