from django.db import models
from django.utils.translation import gettext_lazy as _

from core.ids import ordered_id


class Removal(models.Model):
    """Says that something was removed for good, so that a restore does not bring it back.

    It holds ids and digests only, never a text or a name.
    """

    class Kind(models.TextChoices):
        # Each comment says what the key is.
        ACCOUNT = "account"  # Nothing.
        SECRET = "secret"  # noqa: S105  # The digest of a token, an invitation or a set-up link.
        MEMBERSHIP = "membership"  # The world's id.
        PROFILE = "profile"  # The profile's kind.
        SUGGESTION = "suggestion"  # The suggestion's digest.
        RELATIONSHIP = "relationship"  # Its id.
        CONVERSATION = "conversation"  # The relationship's id and the conversation's.
        CLAIM = "claim"  # Its id.
        MEMORY = "memory"  # The atom's id.
        MEMORY_OF_ENTRY = "memory_of_entry"  # The entry's id.
        MEMORY_TEXT = "memory_text"  # The id that an atom's copies share, and its text's digest.
        MISSING_ROW = "missing_row"  # The model and id of a row that the first release deleted.

    id = models.UUIDField(primary_key=True, default=ordered_id, editable=False)
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    # The fingerprint of the account that it belonged to. It is empty for a secret.
    account = models.CharField(max_length=64, blank=True)
    key = models.CharField(max_length=120, blank=True)
    # The switches that an erasure was called with.
    options = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind} ({self.created_at:%Y-%m-%d %H:%M})"
