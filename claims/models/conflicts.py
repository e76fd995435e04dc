import uuid

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from analysis.contradictions import Clash
from claims.models.claims import Claim
from core.models import User
from memories.models import MemoryAtom, Remembrance
from worlds.models import Dated, Node, Simulation

CLASHES = {
    Clash.STANCE.value: _("The same statement is both accepted and rejected"),
    Clash.NEGATION.value: _("One denies what the other says"),
    Clash.OPPOSITES.value: _("They say opposite things"),
    Clash.MEANING.value: _("It seems that they cannot both be true"),
}


class Conflict(Dated):
    """Two claims or memories of one character that contradict. It is dated when it is resolved."""

    class Choice(models.TextChoices):
        KEEP_FIRST = "keep_first", _("Keep the first")
        KEEP_SECOND = "keep_second", _("Keep the second")
        MERGE = "merge", _("Merge them")
        KEEP_BOTH = "keep_both", _("Keep both, as the character's doubt")
        DISMISS = "dismiss", _("They do not conflict")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    simulation = models.ForeignKey(
        Simulation, models.CASCADE, related_name="conflicts", verbose_name=_("simulation")
    )
    sequence = models.PositiveIntegerField(_("after turn"), default=0)
    observer = models.ForeignKey(
        Node, models.CASCADE, related_name="conflicts", verbose_name=_("observer")
    )
    first_claim = models.ForeignKey(Claim, models.CASCADE, null=True, blank=True, related_name="+")
    second_claim = models.ForeignKey(Claim, models.CASCADE, null=True, blank=True, related_name="+")
    first_memory = models.ForeignKey(
        Remembrance, models.CASCADE, null=True, blank=True, related_name="+"
    )
    second_memory = models.ForeignKey(
        Remembrance, models.CASCADE, null=True, blank=True, related_name="+"
    )
    clash = models.CharField(_("why"), max_length=10, choices=CLASHES)
    # This digests both sides, so that a resolved conflict returns only if they change.
    fingerprint = models.CharField(max_length=64, editable=False, db_index=True)
    created_at = models.DateTimeField(_("found"), auto_now_add=True)

    choice = models.CharField(_("resolution"), max_length=12, choices=Choice, blank=True)
    has_lapsed = models.BooleanField(
        default=False, help_text=_("Since it was resolved, its sides have ceased to clash.")
    )
    resolved_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    resolved_at = models.DateTimeField(_("resolved"), null=True, blank=True)

    class Meta:
        ordering = ["created_at", "id"]
        verbose_name = _("conflict")
        verbose_name_plural = _("conflicts")
        constraints = [
            models.CheckConstraint(
                condition=Q(
                    first_claim__isnull=False,
                    second_claim__isnull=False,
                    first_memory=None,
                    second_memory=None,
                )
                | Q(
                    first_memory__isnull=False,
                    second_memory__isnull=False,
                    first_claim=None,
                    second_claim=None,
                ),
                name="two_claims_or_two_memories",
            ),
            models.UniqueConstraint(
                "simulation", "fingerprint", condition=Q(choice=""), name="open_once"
            ),
        ]

    def __str__(self) -> str:
        return " ↔ ".join(text[:60] for text in self.texts)

    def get_absolute_url(self) -> str:
        return self.simulation.url("conflict", self.observer.slug, self.pk)

    @property
    def claims(self) -> list[Claim]:
        return [claim for claim in (self.first_claim, self.second_claim) if claim]

    @property
    def memories(self) -> list[Remembrance]:
        return [memory for memory in (self.first_memory, self.second_memory) if memory]

    @property
    def texts(self) -> list[str]:
        held = [f"{claim.get_stance_display()}: {claim.statement}" for claim in self.claims]
        return held or [memory.text for memory in self.memories]

    @property
    def is_open(self) -> bool:
        return not self.choice


class Assertion(models.Model):
    """An index of what memories state, by which a new one finds those that it may contradict."""

    atom = models.ForeignKey(MemoryAtom, models.CASCADE, related_name="assertions")
    key = models.BigIntegerField()
    variant = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("key", "variant", "atom", name="asserted_once")]

    def __str__(self) -> str:
        return f"{self.key:x}/{self.variant}"
