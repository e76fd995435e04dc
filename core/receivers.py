"""Records the deletion of accounts and set-up links, also when the admin deletes them."""

from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from core import removals
from core.models import SetupKey, User


@receiver(pre_delete, sender=User)
def record_deleted_account(instance: User, **kwargs: Any) -> None:
    removals.record(removals.Kind.ACCOUNT, "", owner=instance)


@receiver(pre_delete, sender=SetupKey)
def record_spent_setup_key(instance: SetupKey, **kwargs: Any) -> None:
    removals.record(removals.Kind.SECRET, instance.digest, owner=None)
