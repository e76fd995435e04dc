from django.db import models
from django.utils.translation import gettext_lazy as _

from core.models import User
from relations.models import Conversation
from worlds.models import Node, Scene, Simulation, Turn, World


class Persona(models.Model):
    """Links a user to the character who speaks for them in a world, and to their chats' story."""

    user = models.ForeignKey(User, models.CASCADE, related_name="personas")
    world = models.ForeignKey(World, models.CASCADE, related_name="personas")
    character = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    story = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    assistant = models.ForeignKey(
        Node,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text=_("In the one world where their assistant lives."),
    )

    class Meta:
        constraints = [models.UniqueConstraint("user", "world", name="one_persona_per_world")]

    def __str__(self) -> str:
        return f"{self.user} in {self.world}"


class Transcript(models.Model):
    """A chat whose client keeps the history and sends it with each request."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="transcripts")
    persona = models.ForeignKey(Persona, models.CASCADE, related_name="transcripts")
    scene = models.ForeignKey(Scene, models.SET_NULL, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return str(self.scene or self.persona)


class TranscriptLine(models.Model):
    """A line that the client has sent, identified by a hash of its text.

    It outlasts its entries, so that what the author deletes is not stored again.
    """

    class Removal(models.TextChoices):
        """Why a line's entries are gone. If neither applies, the author deleted them."""

        ERASED = "erased", _("Erased")
        REWOUND = "rewound", _("Rewound")

    transcript = models.ForeignKey(Transcript, models.CASCADE, related_name="lines")
    number = models.PositiveIntegerField(_("number"))
    mark = models.CharField(max_length=21, db_index=True, help_text=_("Its role, and the hash."))
    turns = models.ManyToManyField(Turn, blank=True, related_name="+")
    parts = models.PositiveIntegerField(default=1, help_text=_("How many entries it became."))
    removal = models.CharField(max_length=10, choices=Removal, blank=True)
    follows = models.PositiveIntegerField(
        null=True, blank=True, help_text=_("While it is set aside, the line that it came after.")
    )

    class Meta:
        constraints = [models.UniqueConstraint("transcript", "number", name="one_line_per_number")]

    def __str__(self) -> str:
        return str(self.number)


class ConversationSource(models.Model):
    """The range of entries that a saved conversation copies and stays in step with."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="+")
    scene = models.ForeignKey(Scene, models.SET_NULL, null=True, blank=True, related_name="+")
    first = models.PositiveIntegerField(_("first turn"))
    last = models.PositiveIntegerField(_("last turn"))

    def __str__(self) -> str:
        return str(self.conversation)

    @property
    def turns(self) -> models.QuerySet[Turn]:
        return Turn.objects.filter(scene=self.scene, sequence__range=(self.first, self.last))
