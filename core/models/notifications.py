from django.db import models
from django.utils.translation import gettext_lazy as _

from core.models.accounts import User


class Notification(models.Model):
    """Holds names and counts, never a memory's text, so that erasing has no copy to chase."""

    user = models.ForeignKey(User, models.CASCADE, related_name="notifications")
    text = models.TextField(_("text"))
    url = models.TextField()
    subject = models.UUIDField(db_index=True, help_text=_("The id of what it is about."))
    is_read = models.BooleanField(_("read"), default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text
