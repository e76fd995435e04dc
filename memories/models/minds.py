import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from worlds.models import Dated, Node, Simulation


class Mind(Dated):
    """A character in one simulation: where things stand, and a version for its caches.

    Its date is that of the situation.
    """

    sequence = models.PositiveIntegerField(_("after turn"), default=0)

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="minds")
    character = models.ForeignKey(Node, models.CASCADE, related_name="minds")
    # Random, not counted: a rolled-back write must not leave its number to a later one.
    version = models.UUIDField(default=uuid.uuid4, editable=False)
    # Changes when a remembrance is deleted, which leaves no revision to find.
    epoch = models.UUIDField(default=uuid.uuid4, editable=False)
    situation = models.TextField(_("situation"), blank=True)
    place = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    company = models.ManyToManyField(Node, blank=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("simulation", "character", name="one_mind")]

    def __str__(self) -> str:
        return str(self.character)
