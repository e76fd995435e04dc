import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from claims.models.claims import STANCES, Claim
from core import limits
from core.models import User
from memories.models import Statement
from worlds.models import Node, Simulation, Turn


class Proposal(models.Model):
    """A change of belief that a game, a model or a statement asks for, because of a turn."""

    class Action(models.TextChoices):
        ASSERT = "assert", _("Adopt")
        REVISE = "revise", _("Revise")
        RETRACT = "retract", _("Give up")

    class State(models.TextChoices):
        HELD = "held", _("Held for review")
        COMMITTED = "committed", _("Committed")
        REFUSED = "refused", _("Refused")
        REJECTED = "rejected", _("Rejected in review")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    simulation = models.ForeignKey(
        Simulation, models.CASCADE, related_name="proposals", verbose_name=_("simulation")
    )
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="proposals")
    action = models.CharField(_("action"), max_length=10, choices=Action, default=Action.ASSERT)

    observer = models.ForeignKey(Node, models.CASCADE, related_name="+", verbose_name=_("observer"))
    subject = models.ForeignKey(Node, models.CASCADE, related_name="+", verbose_name=_("subject"))
    claim = models.ForeignKey(
        Claim,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="proposals",
        verbose_name=_("claim"),
    )
    source = models.ForeignKey(
        Statement, models.CASCADE, null=True, blank=True, editable=False, related_name="proposals"
    )
    version = models.PositiveIntegerField(null=True, blank=True)
    category = models.CharField(_("category"), max_length=30, choices=Claim.Category, blank=True)
    statement = models.TextField(_("statement"), blank=True)
    stance = models.CharField(_("stance"), max_length=10, choices=STANCES, blank=True)
    supporting_memory_ids = models.JSONField(default=list, blank=True)
    contradicting_memory_ids = models.JSONField(default=list, blank=True)

    state = models.CharField(_("state"), max_length=10, choices=State, default=State.HELD)
    code = models.CharField(max_length=40, blank=True)
    detail = models.TextField(_("why refused"), blank=True)
    proposed_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    model = models.CharField(_("language model"), max_length=limits.NAME, blank=True)
    reviewed_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    sequence = models.PositiveIntegerField(default=0, help_text=_("The latest turn at the time."))
    reviewed_after = models.PositiveIntegerField(null=True, blank=True)  # This is a turn's number.
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["created_at", "id"]
        verbose_name = _("proposal")
        verbose_name_plural = _("proposals")
        indexes = [models.Index(fields=["state", "simulation"])]

    def __str__(self) -> str:
        return f"{self.get_action_display()}: {self.wording[:80]}"

    @property
    def wording(self) -> str:
        return self.statement or (self.claim.statement if self.claim else "")
