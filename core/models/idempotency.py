from django.db import models
from django.utils.translation import gettext_lazy as _


class IdempotencyRecord(models.Model):
    """The answer to a form or to a request with an `Idempotency-Key`. Only a repeat can read it."""

    digest = models.CharField(max_length=64, unique=True, help_text=_("Of the user and the key."))
    status = models.PositiveSmallIntegerField(_("status"), default=0)
    sealed = models.BinaryField(default=b"")
    created_at = models.DateTimeField(_("created"), auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"{self.created_at:%Y-%m-%d %H:%M}"
