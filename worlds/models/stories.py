from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from core import limits
from worlds.models.nodes import Node
from worlds.models.simulations import Dated, Forkable, Simulation


class EventType(models.TextChoices):
    """The way in which a character learned of something."""

    OBSERVED = "observed", _("Observed")
    EXPERIENCED = "experienced", _("Experienced")
    TOLD = "told", _("Told")
    DREAMED = "dreamed", _("Dreamed")


class Scene(models.Model):
    """A stretch of a story. Its cast is who is present now; each turn keeps its own witnesses."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="scenes")
    story = models.ForeignKey(Node, models.CASCADE, related_name="scenes")
    name = models.CharField(_("name"), max_length=limits.NAME, blank=True)
    place = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    cast = models.ManyToManyField(Node, blank=True, related_name="+")
    is_current = models.BooleanField(_("current"), default=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint("simulation", "story", "name", name="scene_name_per_story"),
            models.UniqueConstraint(
                "simulation", "story", condition=models.Q(is_current=True), name="one_current_scene"
            ),
        ]

    def __str__(self) -> str:
        return self.name or str(_("Opening scene"))


class Staging(Dated):
    """A record that the author set a scene's place and cast, so that a rewind can restore them."""

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="stagings")
    place = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    cast = models.ManyToManyField(Node, blank=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.scene)


class Turn(Forkable):
    """A story entry."""

    class Type(models.TextChoices):
        NARRATION = "narration", _("Narration")
        DIALOG = "dialog", _("Dialog")
        NOTE = "note", _("Note")

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="turns")
    story = models.ForeignKey(Node, models.CASCADE, related_name="turns")
    scene = models.ForeignKey(Scene, models.RESTRICT, related_name="turns")
    sequence = models.PositiveIntegerField(_("turn"))
    story_time = models.BigIntegerField()
    is_timed = models.BooleanField(
        default=True, help_text=_("Its time was given. Otherwise it goes by the clock.")
    )
    is_relative = models.BooleanField(
        default=False, help_text=_("Its time was given as a step, such as +3 days.")
    )
    step_seconds = models.PositiveBigIntegerField(
        default=0, help_text=_("The time that its narration lets pass.")
    )
    is_tentative = models.BooleanField(
        default=False, help_text=_("Nothing ages by that time until the author accepts it.")
    )
    type = models.CharField(_("type"), max_length=10, choices=Type, default=Type.NARRATION)
    body = models.TextField(_("text"))
    speaker = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    place = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    former_speaker = models.CharField(
        max_length=limits.NAME,
        blank=True,
        help_text=_("The name of a speaker who has been deleted."),
    )
    speaker_implied = models.BooleanField(
        default=False, help_text=_("The speaker is a witness only for speaking it.")
    )
    witnesses = models.ManyToManyField(Node, blank=True, related_name="witnessed_turns")
    is_guessed = models.BooleanField(
        default=False,
        help_text=_("Its witnesses are a guess, and nobody has set them since."),
    )
    is_private = models.BooleanField(
        default=False, help_text=_("It was not for all who were present, as with a whisper.")
    )
    event_type = models.CharField(
        max_length=12,
        choices=EventType,
        blank=True,
        help_text=_("When empty, those it is about experience it and the others observe it."),
    )
    importance = models.PositiveSmallIntegerField(
        _("importance"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(10)],
        help_text=_("From 1 to 10. When empty, a model judges it."),
    )
    external_id = models.CharField(max_length=limits.NAME, blank=True)
    memory_erased = models.BooleanField(
        default=False, help_text=_("Its memory was erased, and is never derived again.")
    )
    set_aside_at = models.DateTimeField(
        null=True, blank=True, help_text=_("When another line took its place in a chat.")
    )
    earlier_wordings = models.JSONField(
        default=list, blank=True, help_text=_("What it said before a chat client changed it.")
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["sequence"]
        verbose_name = _("entry")
        verbose_name_plural = _("entries")
        constraints = [
            models.UniqueConstraint("simulation", "sequence", name="turn_sequence_per_simulation"),
            models.UniqueConstraint(
                "simulation",
                "story",
                "external_id",
                condition=~models.Q(external_id=""),
                name="external_id_per_story",
            ),
            models.CheckConstraint(
                condition=models.Q(is_tentative=False) | models.Q(step_seconds__gt=0),
                name="tentative_turn_has_step",
            ),
        ]
        indexes = [
            models.Index(fields=["simulation", "story", "sequence"]),
            models.Index(fields=["scene", "sequence"]),
            models.Index(
                fields=["simulation", "sequence"],
                condition=models.Q(is_tentative=True),
                name="tentative_turns",
            ),
            models.Index(
                fields=["simulation", "story"],
                condition=models.Q(is_timed=True, is_relative=False),
                name="dated_turns",
            ),
            models.Index(
                fields=["origin"], condition=models.Q(origin__isnull=False), name="turn_copies"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.sequence}. {self.body[:60]}"

    def get_absolute_url(self) -> str:
        page = self.simulation.url("story", self.story.slug)
        return f"{page}?turn={self.sequence}#turn-{self.sequence}"

    @property
    def is_set_aside(self) -> bool:
        return self.set_aside_at is not None

    @property
    def makes_memory(self) -> bool:
        return self.type != self.Type.NOTE and not self.memory_erased


class Doubt(models.Model):
    """A guess about an entry that waits for the author. It gives nobody a memory."""

    class Kind(models.TextChoices):
        WITNESS = "witness"  # The character may have heard the entry.
        SPEAKER = "speaker"  # The character may be its speaker.
        PERSON = "person"  # The character, who first appears here, may be no person.
        SAME = "same"  # The character, who first appears here, may be the other one.

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="doubts")
    kind = models.CharField(max_length=10, choices=Kind)
    character = models.ForeignKey(Node, models.CASCADE, related_name="+")
    other = models.ForeignKey(Node, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind}: {self.character}"
