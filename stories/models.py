from django.db import models

from memories.models import MemoryAtom
from worlds.models import Turn


class Dismissal(models.Model):
    """A line relies on a memory that its speaker lacks, and the author lets it be."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="dismissals")
    atom = models.ForeignKey(MemoryAtom, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("turn", "atom", name="dismissed_once")]

    def __str__(self) -> str:
        return str(self.turn)
