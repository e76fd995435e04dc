from django.db import models
from django.utils.translation import gettext_lazy as _

from analysis.meaning.disclosure import Disclosure
from memories.models import MemoryAtom
from worlds.models import Dated, Forkable, Node, Simulation, Turn


class Awareness(models.TextChoices):
    KNOWS = "knows", _("Knows")
    SUSPECTS = "suspects", _("Suspects")
    OTHERWISE = "believes_otherwise", _("Believes a lie")
    FORGOTTEN = "forgotten", _("Has forgotten")
    UNAWARE = "unaware", _("Does not know")


DISCLOSURES = {
    Disclosure.REVEALS.value: _("Reveals it"),
    Disclosure.HINTS.value: _("Hints at it"),
    Disclosure.DENIES.value: _("Denies it"),
}


class Secret(Forkable):
    """Something true of the story, in the author's words, that not everyone knows."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="secrets")
    text = models.TextField(_("secret"))
    # While it has a memory's own words, it is erased with that memory.
    source = models.ForeignKey(
        MemoryAtom, models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )
    # The story has been searched for its passages up to this turn.
    searched_until = models.PositiveIntegerField(null=True, blank=True, editable=False)

    class Meta:
        ordering = ["id"]
        verbose_name = _("secret")
        verbose_name_plural = _("secrets")

    def __str__(self) -> str:
        return self.text[:80]

    def get_absolute_url(self) -> str:
        return self.simulation.url("plot-secret", self.pk)


class SecretPassage(models.Model):
    """A memory that bears on a secret. It counts only once the author has confirmed it."""

    class State(models.TextChoices):
        PROPOSED = "proposed", _("Proposed")
        CONFIRMED = "confirmed", _("Confirmed")
        REJECTED = "rejected", _("Rejected")

    secret = models.ForeignKey(Secret, models.CASCADE, related_name="passages")
    atom = models.ForeignKey(MemoryAtom, models.CASCADE, related_name="+")
    kind = models.CharField(_("kind"), max_length=10, choices=DISCLOSURES)
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.PROPOSED)
    score = models.FloatField(default=0)
    # This is where the telling words begin in the memory's text.
    start = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("secret", "atom", name="one_row_per_passage")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.atom}"

    @property
    def excerpt(self) -> str:
        return self.atom.text_from(self.start)


class StatedAwareness(Dated):
    """The author's word on where someone stands to a secret after a turn, whatever came before."""

    secret = models.ForeignKey(Secret, models.CASCADE, related_name="stated")
    # With no character, it is about the reader.
    character = models.ForeignKey(Node, models.CASCADE, null=True, blank=True, related_name="+")
    standing = models.CharField(max_length=20, choices=Awareness)

    class Meta:
        ordering = ["sequence", "id"]

    def __str__(self) -> str:
        return f"{self.character or _('The reader')}: {self.get_standing_display()}"


class Dismissal(models.Model):
    """Records that the author dismissed a continuity warning about an entry and a memory."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="dismissals")
    atom = models.ForeignKey(MemoryAtom, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("turn", "atom", name="dismissed_once")]

    def __str__(self) -> str:
        return str(self.turn)


class ContinuityCheck(models.Model):
    """What the continuity check made of an entry. With an `atom`, it is a warning."""

    class Kind(models.TextChoices):
        UNKNOWN = "unknown", _("Only others know this")
        FORGOTTEN = "forgotten", _("The speaker has forgotten this")
        DEAD = "dead", _("The speaker is dead")
        HANDED_ON = "handed_on", _("The thing has been handed on")

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="continuity_checks")
    turn = models.OneToOneField(Turn, models.CASCADE, related_name="continuity_check")
    # This is the earlier memory that the entry relies on, or goes against.
    atom = models.ForeignKey(MemoryAtom, models.SET_NULL, null=True, blank=True, related_name="+")
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, blank=True)
    # This counts the changes since it was checked, so that a job notices one that overtakes it.
    changes = models.PositiveIntegerField(default=1, editable=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["simulation"], condition=models.Q(changes__gt=0), name="entries_to_check"
            )
        ]

    def __str__(self) -> str:
        return str(self.turn)
