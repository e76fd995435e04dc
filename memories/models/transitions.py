from django.db import models
from django.utils.translation import gettext_lazy as _

from core.models import User
from memories.models.dispositions import Disposition
from memories.models.remembrances import STATES, TIERS, Remembrance


class Transition(models.Model):
    """One change of a remembrance. Undoing the later ones gives any earlier moment."""

    class Kind(models.TextChoices):
        COMPRESSED = "compressed", _("Moved to medium-term")
        ENGRAVED = "engraved", _("Moved to long-term")
        FORGOTTEN = "forgotten", _("Forgotten")
        FADED = "faded", _("Archived")
        RESTORED = "restored", _("Restored")
        PINNED = "pinned", _("Pinned")
        UNPINNED = "unpinned", _("Unpinned")
        EDITED = "edited", _("Edited")

    remembrance = models.ForeignKey(Remembrance, models.CASCADE, related_name="transitions")
    kind = models.CharField(_("kind"), max_length=12, choices=Kind)
    story_time = models.BigIntegerField()
    sequence = models.PositiveIntegerField(help_text=_("The latest turn at the time."))
    by_hand = models.BooleanField(_("by hand"), default=False)
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    override = models.BooleanField(
        default=False, help_text=_("It changed a long-term memory, at the author's insistence.")
    )
    disposition = models.ForeignKey(
        Disposition,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text=_("The traits that time went by, for a retcon to go by again."),
    )
    # These are columns, so that a query can filter by an earlier state.
    from_tier = models.CharField(max_length=10, choices=TIERS)
    from_state = models.CharField(max_length=10, choices=STATES)
    was_pinned = models.BooleanField()
    before = models.JSONField(default=dict)
    after = models.JSONField(default=dict)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def to_tier(self) -> str:
        return str(self.after.get("tier", self.from_tier))
