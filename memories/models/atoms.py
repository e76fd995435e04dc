from django.db import models
from django.utils.functional import cached_property  # A prefetch can fill this kind.
from django.utils.translation import gettext_lazy as _

from core.ids import ordered_id
from worlds.models import Forkable, Node, Simulation, Turn


class Embedded(models.Model):
    embedding = models.BinaryField(null=True)
    embedder = models.CharField(max_length=200, blank=True)

    class Meta:
        abstract = True


class Event(models.Model):
    """Something that happened, which comes from a turn or was entered by hand."""

    id = models.UUIDField(primary_key=True, default=ordered_id, editable=False)
    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="events")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="events")
    sequence = models.PositiveIntegerField(
        default=0, help_text=_("Its turn, or the latest one at the time.")
    )
    story_time = models.BigIntegerField()
    is_timed = models.BooleanField(
        default=True, help_text=_("Its time was given. Otherwise it goes by the clock.")
    )
    text = models.TextField(_("text"))
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    def __str__(self) -> str:
        return self.text[:60]


class MemoryAtom(Forkable, Embedded):
    """A memory, stored once however many hold it. Its id is the memory's id in the API."""

    class Unread(models.IntegerChoices):
        """What the local models have still to do. Statements come after the rating."""

        NOTHING = 0
        STATEMENTS = 1
        RATING = 2

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="atoms")
    event = models.ForeignKey(Event, models.CASCADE, related_name="atoms")
    summary = models.TextField(_("text"))
    keywords = models.JSONField(_("keywords"), default=list, blank=True)
    speaker = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    place = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    involved = models.ManyToManyField(Node, blank=True, related_name="involving_atoms")
    is_edited = models.BooleanField(
        default=False, help_text=_("The author changed it, so reading its entry again leaves it.")
    )
    # This is JSON, kept as bytes so that it is parsed only where `memories.analyses` reads it.
    analysis = models.BinaryField(null=True)
    analysis_version = models.PositiveSmallIntegerField(default=0, editable=False)
    # This is empty until it is rated, and if an earlier release stored it.
    rating = models.JSONField(default=dict, blank=True, editable=False)
    # This has an entry's tone and deeds, once they are read.
    conduct = models.JSONField(null=True, blank=True, editable=False)
    unread = models.PositiveSmallIntegerField(
        choices=Unread, default=Unread.NOTHING, editable=False
    )
    appraisal = models.JSONField(
        default=dict,
        blank=True,
        editable=False,
        help_text=_("What a language model made of it, as far as that passed the checks."),
    )
    model_tries = models.PositiveSmallIntegerField(
        default=0, editable=False, help_text=_("How often the model is still to be asked.")
    )

    class Meta:
        verbose_name = _("memory")
        verbose_name_plural = _("memories")
        indexes = [
            models.Index(fields=["simulation", "embedder"]),
            models.Index(
                fields=["simulation"], condition=models.Q(model_tries__gt=0), name="atoms_to_read"
            ),
            models.Index(
                fields=["simulation"], condition=models.Q(unread__gt=0), name="atoms_unread"
            ),
            models.Index(
                fields=["simulation"],
                condition=models.Q(conduct__isnull=True),
                name="atoms_without_conduct",
            ),
            models.Index(
                fields=["origin"], condition=models.Q(origin__isnull=False), name="atom_copies"
            ),
        ]

    def __str__(self) -> str:
        return self.summary[:60]

    def text_from(self, start: int) -> str:
        """Return its text from a position on, under its speaker's name if it has one."""
        name = f"{self.speaker.title}: " if start and self.speaker else ""
        return f"{name}{'…' * bool(start)}{self.summary[start:]}"

    @cached_property
    def about(self) -> list[Node]:
        """Return the involved nodes, for reading. A loader that has them already may set this."""
        return list(self.involved.all())
