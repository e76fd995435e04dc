from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from claims.models import Claim
from core import limits
from memories.models import MemoryAtom, Remembrance
from skills.models import Skill
from stories.models import Secret
from worlds.models import Dated, Node, Simulation


class Sourced(models.Model):
    """An abstract base for rows that refer to the sources of a quest hook."""

    memory = models.ForeignKey(Remembrance, models.CASCADE, null=True, blank=True, related_name="+")
    rival_memory = models.ForeignKey(
        Remembrance, models.CASCADE, null=True, blank=True, related_name="+"
    )
    claim = models.ForeignKey(Claim, models.CASCADE, null=True, blank=True, related_name="+")
    rival_claim = models.ForeignKey(Claim, models.CASCADE, null=True, blank=True, related_name="+")
    skill = models.ForeignKey(Skill, models.CASCADE, null=True, blank=True, related_name="+")
    secret = models.ForeignKey(Secret, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        abstract = True

    @property
    def memories(self) -> list[Remembrance]:
        return [memory for memory in (self.memory, self.rival_memory) if memory]

    @property
    def claims(self) -> list[Claim]:
        return [claim for claim in (self.claim, self.rival_claim) if claim]


class Quest(Sourced, Dated):
    """A quest hook and the author's decision on it. It is stored only once it is decided on.

    Only one that the author wrote holds text. Any other's is built from its sources on reading,
    and so follows a retcon.
    """

    class Kind(models.TextChoices):
        TRAUMA = "trauma", _("Unresolved trauma")
        SECRET = "secret", _("Secret")
        CONFLICT = "conflict", _("Conflict")
        DOUBT = "doubt", _("Doubt")
        SKILL = "skill", _("Blocked skill")
        PROMISE = "promise", _("Promise or debt")
        MISTAKE = "mistake", _("False belief")
        WRITTEN = "written", _("Your own")

    class Status(models.TextChoices):
        OPEN = "open", _("Hooks")
        ACCEPTED = "accepted", _("Accepted")
        COMPLETED = "completed", _("Completed")
        DISMISSED = "dismissed", _("Dismissed")

    id = models.UUIDField(primary_key=True, editable=False)
    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="quests")
    character = models.ForeignKey(Node, models.CASCADE, related_name="quests")
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    # The id is derived from the seed and the simulation.
    seed = models.CharField(max_length=300, editable=False, default="")
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.OPEN)
    title = models.CharField(_("title"), max_length=limits.NAME, blank=True, default="")
    text = models.TextField(_("hook"), blank=True, default="")
    outcome = models.ForeignKey(
        MemoryAtom, models.SET_NULL, null=True, blank=True, related_name="+"
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=~Q(memory=None, claim=None, skill=None, secret=None, title=""),
                name="quest_has_a_source",
            ),
            models.CheckConstraint(
                condition=Q(outcome=None) | Q(status="completed"), name="outcome_when_completed"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.character}: {self.get_kind_display()}"


class QuestWording(Sourced):
    """A hook in a language model's words. It is deleted when any of its sources is."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="pitches")
    character = models.ForeignKey(Node, models.CASCADE, related_name="+")
    seed = models.CharField(max_length=300, editable=False)
    basis = models.CharField(max_length=64, editable=False)  # This is a digest of the prompt.
    title = models.CharField(_("title"), max_length=limits.NAME, blank=True)
    hook = models.TextField(_("hook"), blank=True)
    model = models.CharField(_("language model"), max_length=limits.NAME)
    tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        verbose_name_plural = _("pitches")
        constraints = [models.UniqueConstraint("simulation", "seed", name="one_pitch_per_hook")]

    def __str__(self) -> str:
        return self.title


class Decision(Dated):
    """An earlier status of a quest, dated by when the quest got that status."""

    quest = models.ForeignKey(Quest, models.CASCADE, related_name="earlier")
    status = models.CharField(_("status"), max_length=10, choices=Quest.Status)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.get_status_display()
