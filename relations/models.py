import uuid

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core import limits
from core.models import User
from relations.layers import BUDGETS
from relations.vector import Resilience, Scoring, SignalEvidence
from worlds.models import Dated, Node, Scene, Simulation

ASSISTANT = "assistant"
RESILIENCE_TYPES = {
    Resilience.UNTESTED.value: _("Untested"),
    Resilience.RELATIONSHIP.value: _("The relationship carried it"),
    Resilience.DEPENDENCY.value: _("They stay for want of anyone else"),
}


class Relationship(models.Model):
    """A user's relationship with the assistant or with a character. Nobody else can read it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="relationships")
    simulation = models.ForeignKey(
        Simulation, models.CASCADE, null=True, blank=True, related_name="+"
    )
    character = models.ForeignKey(Node, models.CASCADE, null=True, blank=True, related_name="+")
    slept_through = models.BigIntegerField(
        default=0, help_text=_("The id of the latest conversation that has been condensed.")
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["created_at", "id"]
        constraints = [
            models.UniqueConstraint("user", "simulation", "character", name="one_per_character"),
            models.UniqueConstraint("user", condition=Q(character=None), name="one_with_assistant"),
            models.CheckConstraint(
                condition=Q(simulation=None, character=None)
                | Q(simulation__isnull=False, character__isnull=False),
                name="a_character_is_in_a_simulation",
            ),
        ]

    def __str__(self) -> str:
        return self.character.title if self.character else str(_("The assistant"))

    def get_absolute_url(self) -> str:
        if self.simulation and self.character:
            return self.simulation.url("companion-character", self.character.slug)
        return reverse("companion-assistant")

    @property
    def counterpart(self) -> str:
        return self.character.handle if self.character else ASSISTANT


class Scored(models.Model):
    signals = models.JSONField(_("signals"), default=dict, blank=True)
    corrections = models.JSONField(_("corrections"), default=list, blank=True)
    resilience_type = models.CharField(
        _("resilience"), max_length=12, choices=RESILIENCE_TYPES, default=Resilience.UNTESTED.value
    )

    class Meta:
        abstract = True

    @property
    def scoring(self) -> Scoring:
        return Scoring(self.signals, self.corrections, self.resilience_type)


class ScoreSource(models.TextChoices):
    ESTIMATED = "estimated", _("Estimated from its wording")
    MODEL = "model", _("Scored by the language model")
    GIVEN = "given", _("Scored by a program")
    RESCORED = "rescored", _("Scored by hand")


class Conversation(Scored):
    """One scored conversation. The vector is computed by replaying these in order."""

    relationship = models.ForeignKey(Relationship, models.CASCADE, related_name="conversations")
    session_id = models.CharField(max_length=limits.NAME)
    title = models.CharField(_("title"), max_length=limits.NAME, blank=True)
    source = models.CharField(_("source"), max_length=10, choices=ScoreSource)
    messages = models.JSONField(_("messages"), default=list, blank=True)
    evidence = models.JSONField(_("evidence"), default=list, blank=True)
    is_unread = models.BooleanField(default=False, editable=False)  # It waits for the local model.
    digest = models.CharField(max_length=64, editable=False)  # This identifies a retry.
    # An imported conversation keeps its own date, and with it its place in the history.
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        ordering = ["created_at", "id"]
        constraints = [models.UniqueConstraint("relationship", "session_id", name="saved_once")]

    def __str__(self) -> str:
        return self.title or self.session_id

    @property
    def origin(self) -> str:
        """Return the key by which a profile suggestion names this conversation as its source."""
        return f"conversation:{self.pk}"

    @property
    def scoring(self) -> Scoring:
        evidence = [SignalEvidence(*found) for found in self.evidence]
        return Scoring(self.signals, self.corrections, self.resilience_type, evidence)


class Layers(models.Model):
    """One version of a relationship's three texts. The latest is the current one."""

    class Origin(models.TextChoices):
        SLEEP = "sleep", _("Condensed")
        EDIT = "edit", _("Edited")
        RESTORE = "restore", _("Restored")

    relationship = models.ForeignKey(Relationship, models.CASCADE, related_name="versions")
    origin = models.CharField(_("origin"), max_length=10, choices=Origin)
    base_tone = models.TextField(_("base tone"), blank=True)
    patterns = models.TextField(_("patterns"), blank=True)
    anchors = models.TextField(_("anchors"), blank=True)
    model = models.CharField(
        max_length=limits.NAME,
        blank=True,
        help_text=_("The language model that wrote lines of it."),
    )
    own_lines = models.JSONField(
        default=dict, blank=True, help_text=_("What the user wrote, which sleep keeps.")
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = _("layers")

    def __str__(self) -> str:
        return f"{self.get_origin_display()} ({self.model})".removesuffix(" ()")

    @property
    def texts(self) -> dict[str, str]:
        return {layer: getattr(self, layer) for layer in BUDGETS}


class SceneScore(Scored, Dated):
    """The author's scoring of a scene between two characters. The latest replaces the estimate."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="scene_scores")
    character = models.ForeignKey(Node, models.CASCADE, related_name="+")
    other = models.ForeignKey(Node, models.CASCADE, related_name="+")
    scene = models.ForeignKey(Scene, models.CASCADE, related_name="+")
    is_withdrawn = models.BooleanField(default=False, help_text=_("The estimate counts again."))

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.character} → {self.other}"
