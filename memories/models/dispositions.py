from dataclasses import fields

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from memories.traits import Trait, Traits
from worlds.models import Dated, Node, Simulation

QUALITIES = {
    "excellent": _("Excellent"),
    "good": _("Good"),
    "average": _("Average"),
    "poor": _("Poor"),
}
TRAITS = {
    Trait.QUALITY.value: _("Memory quality"),
    Trait.TRAUMA_FILTER.value: _("Trauma filter"),
    Trait.SELECTIVE.value: _("Selective memory"),
    Trait.BLACKOUT.value: _("Partial blackout"),
    Trait.DETAIL_LOSS.value: _("Detail loss"),
    Trait.ENHANCED.value: _("Enhanced positive"),
}


class Disposition(Dated):
    """A character's traits and states from one moment on. A change adds a row."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="dispositions")
    character = models.ForeignKey(Node, models.CASCADE, related_name="dispositions")
    memory_quality = models.CharField(
        _("memory quality"), max_length=10, choices=QUALITIES, default="average"
    )
    trauma_filter = models.BooleanField(_("trauma filter"), default=False)
    selective_memory = models.JSONField(_("selective memory"), default=list, blank=True)
    memory_conditions = models.JSONField(_("memory conditions"), default=dict, blank=True)
    states = models.JSONField(_("states"), default=list, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(memory_quality__in=list(QUALITIES)), name="known_memory_quality"
            )
        ]

    def __str__(self) -> str:
        return f"{self.character} ({self.sequence})"

    @property
    def traits(self) -> Traits:
        return Traits(**{field.name: getattr(self, field.name) for field in fields(Traits)})
