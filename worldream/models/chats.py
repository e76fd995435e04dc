from django.db import models
from django.utils.translation import gettext_lazy as _

from core.models import User
from relations.models import Conversation
from worlds.models import Node, Scene, Turn, World


class Persona(models.Model):
    """A user in a world: the character who speaks their lines, and the story of their chats."""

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


class Sitting(models.Model):
    """The stretch of a chat that a saved conversation is a copy of, and follows."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="+")
    scene = models.ForeignKey(Scene, models.SET_NULL, null=True, blank=True, related_name="+")
    first = models.PositiveIntegerField(_("first turn"))
    last = models.PositiveIntegerField(_("last turn"))

    def __str__(self) -> str:
        return str(self.conversation)

    @property
    def turns(self) -> models.QuerySet[Turn]:
        return Turn.objects.filter(scene=self.scene, sequence__range=(self.first, self.last))
