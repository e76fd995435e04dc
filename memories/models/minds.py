import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from worlds.models import Dated, Node, Simulation


class Mind(Dated):
    """A character's latest situation in one simulation, with its date, and a version for caches."""

    sequence = models.PositiveIntegerField(_("after turn"), default=0)

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="minds")
    character = models.ForeignKey(Node, models.CASCADE, related_name="minds")
    # This is random, because a counter would repeat a value after a rollback.
    version = models.UUIDField(default=uuid.uuid4, editable=False)
    # This changes when a remembrance is deleted, which leaves no revision to find.
    epoch = models.UUIDField(default=uuid.uuid4, editable=False)
    situation = models.TextField(_("situation"), blank=True)
    place = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    company = models.ManyToManyField(Node, blank=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("simulation", "character", name="one_mind")]

    def __str__(self) -> str:
        return str(self.character)
