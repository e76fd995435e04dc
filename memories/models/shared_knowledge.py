from django.db import models
from django.utils.translation import gettext_lazy as _

from memories.models.atoms import MemoryAtom
from memories.models.remembrances import ONE_TO_TEN, Remembrance
from worlds.models import Dated, Node, Simulation, Turn


class Telling(models.Model):
    """An entry in which its speaker passes on a memory."""

    class Kind(models.TextChoices):
        VERBATIM = "verbatim", _("Word for word")
        OWN_WORDS = "own_words", _("In their own words")
        LIE = "lie", _("A lie")

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="telling")
    source = models.ForeignKey(
        Remembrance, models.SET_NULL, null=True, blank=True, related_name="tellings"
    )
    # This stands in for the source once its teller no longer has that.
    source_atom = models.ForeignKey(
        MemoryAtom, models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    repeats = models.ForeignKey(
        MemoryAtom,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text=_("The memory whose words it has. An erasure follows this, whoever told it."),
    )

    def __str__(self) -> str:
        return str(self.turn)

    @property
    def is_lie(self) -> bool:
        return self.kind == self.Kind.LIE


class Lore(Dated):
    """Standing knowledge: what all members of a faction know or, with no faction, everyone."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="lore")
    faction = models.ForeignKey(Node, models.CASCADE, null=True, blank=True, related_name="+")
    atom = models.OneToOneField(MemoryAtom, models.CASCADE, related_name="lore")
    importance = models.PositiveSmallIntegerField(_("importance"), default=5, validators=ONE_TO_TEN)
    withdrawn_after = models.PositiveIntegerField(
        null=True, blank=True, help_text=_("The turn after which newcomers no longer learn it.")
    )

    class Meta:
        ordering = ["id"]
        verbose_name = verbose_name_plural = _("standing knowledge")

    def __str__(self) -> str:
        return str(self.atom)
