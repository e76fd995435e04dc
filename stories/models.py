from django.db import models

from memories.models import MemoryAtom
from worlds.models import Turn


class Dismissal(models.Model):
    """Records that the author dismissed a continuity warning about an entry and a memory."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="dismissals")
    atom = models.ForeignKey(MemoryAtom, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("turn", "atom", name="dismissed_once")]

    def __str__(self) -> str:
        return str(self.turn)
