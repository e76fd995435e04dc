import uuid
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from claims.models.claims import Claim
from core.models import User
from worlds.models import Node, Simulation, Turn

CONTENT_FIELDS = ["category", "statement", "normalized_statement", "stance", "confidence"]
STATE = [*CONTENT_FIELDS, "active", "unsupported", "version"]
SIDES = {"supporting_memory_ids": True, "contradicting_memory_ids": False}


class Audit(models.Model):
    """One change of a claim. Evidence appears by id alone, so an erased memory leaves no text."""

    class Change(models.TextChoices):
        CREATE = "create", _("Created")
        UPDATE = "update", _("Updated")
        DEACTIVATE = "deactivate", _("Given up")
        REACTIVATE = "reactivate", _("Taken up again")
        EVIDENCE_REMOVED = "evidence_removed", _("Lost evidence")

    class Cause(models.TextChoices):
        AUTHOR = "author", _("by hand")
        PROPOSAL = "proposal", _("by a proposal")
        STATEMENT = "statement", _("by what was said or seen")
        SUPERSEDED = "superseded", _("it had changed")
        REVIEW = "review", _("in review")
        MERGE = "merge", _("by a merge")
        RESOLUTION = "resolution", _("by resolving a conflict")
        FORGOTTEN = "forgotten", _("a memory was forgotten")
        ERASED = "erased", _("a memory was erased")
        RETCONNED = "retconned", _("a memory or its entry was changed")
        REWORDED = "reworded", _("a memory was put in other words")
        REASSIGNED = "reassigned", _("a memory was given to others")
        SET_ASIDE = "set_aside", _("a line of a chat was set aside")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    claim = models.ForeignKey(Claim, models.CASCADE, related_name="audits", verbose_name=_("claim"))
    simulation = models.ForeignKey(
        Simulation, models.CASCADE, related_name="audits", verbose_name=_("simulation")
    )
    observer = models.ForeignKey(Node, models.CASCADE, related_name="+", verbose_name=_("observer"))
    turn = models.ForeignKey(Turn, models.SET_NULL, null=True, blank=True, related_name="audits")
    change_type = models.CharField(_("change"), max_length=20, choices=Change)
    cause = models.CharField(_("cause"), max_length=12, choices=Cause)
    version = models.PositiveIntegerField(_("version"))
    before = models.JSONField(_("before"), null=True, blank=True)
    after = models.JSONField(_("after"))
    # These are the memories that were added, moved or removed.
    evidence_memory_ids = models.JSONField(default=list, blank=True)
    story_time = models.BigIntegerField(
        null=True, blank=True, help_text=_("Empty before the clock was set.")
    )
    sequence = models.PositiveIntegerField(help_text=_("The latest turn at the time."))
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["version"]
        verbose_name = _("audit")
        verbose_name_plural = _("audits")
        constraints = [models.UniqueConstraint("claim", "version", name="one_audit_per_version")]
        indexes = [models.Index(fields=["-created_at", "-id"])]

    def __str__(self) -> str:
        return f"{self.version}. {self.get_change_type_display()}"

    @property
    def differences(self) -> list[tuple[str, Any, Any]]:
        """Return the label, the old value and the new value of each field that changed."""
        labels = {
            "statement": _("Statement"),
            "category": _("Category"),
            "stance": _("Stance"),
            "confidence": _("Confidence"),
            "supporting_memory_ids": _("Memories for"),
            "contradicting_memory_ids": _("Memories against"),
        }
        before = self.before or {}
        if before.get("statement") == self.after["statement"]:
            labels["normalized_statement"] = _("Normal form")
        return [
            (str(label), _readable(before.get(name)), _readable(self.after[name]))
            for name, label in labels.items()
            if before.get(name, []) != self.after[name]
        ]


def _readable(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.0%}"
    return len(value) if isinstance(value, list) else value
