"""Records that an invitation is gone, whether it was accepted or withdrawn."""

from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from core import removals
from worlds.models import Invitation


@receiver(pre_delete, sender=Invitation)
def record_spent_invitation(instance: Invitation, origin: Any, **kwargs: Any) -> None:
    """Record the removal, unless it is a cascade: restoring a world restores its invitations."""
    if origin is instance or getattr(origin, "model", None) is Invitation:
        removals.record(removals.Kind.SECRET, instance.digest, owner=None)
