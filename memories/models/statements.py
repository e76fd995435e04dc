import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from analysis.meaning.labels import CATEGORIES, TOPICS, Relation
from memories.models.atoms import Embedded, Event, MemoryAtom
from worlds.models import Node, Simulation


class Statement(Embedded):
    """A lasting fact in an entry. It is found once, however many witness the entry."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="statements")
    atom = models.ForeignKey(MemoryAtom, models.CASCADE, related_name="statements")
    # This dates it. A retelling has the event at which it was first said.
    event = models.ForeignKey(Event, models.CASCADE, related_name="+")
    subject = models.ForeignKey(Node, models.CASCADE, related_name="+", verbose_name=_("subject"))
    mentioned = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    by_alias = models.BooleanField(default=False)  # It calls its subject only by an alias.
    # A doubtful one forms no belief, and is kept only to notice what contradicts it.
    is_doubtful = models.BooleanField(default=False)
    text = models.TextField(_("statement"))
    quote = models.TextField()  # These are the entry's own words, which begin at `start`.
    start = models.PositiveIntegerField()
    topic = models.CharField(max_length=12, choices=[(topic, topic) for topic in TOPICS])
    change = models.FloatField(default=0)  # This is the probability that it tells of a change.
    confidence = models.FloatField(_("confidence"), default=1)
    importance = models.PositiveSmallIntegerField(_("importance"), default=5)
    fact = models.UUIDField(default=uuid.uuid4)  # All that say the same have this in common.
    # A language model that worded it is named here.
    model = models.CharField(max_length=200, blank=True)

    class Meta:
        verbose_name = _("statement")
        verbose_name_plural = _("statements")
        indexes = [models.Index(fields=["fact"]), models.Index(fields=["simulation", "subject"])]

    def __str__(self) -> str:
        return self.text

    @property
    def category(self) -> str:
        return CATEGORIES[self.topic]

    @property
    def order(self) -> tuple[int, int]:
        """Return its place in the story. A flashback comes before what was written earlier."""
        return self.event.story_time, self.event.sequence


class PairVerdict(models.Model):
    """How a statement bears on the earlier statements of a fact. Only a bearing is stored."""

    statement = models.ForeignKey(Statement, models.CASCADE, related_name="verdicts")
    fact = models.UUIDField(db_index=True)
    relation = models.CharField(max_length=10, choices=[(r.value, r.value) for r in Relation])

    class Meta:
        constraints = [models.UniqueConstraint("statement", "fact", name="one_verdict_per_pair")]

    def __str__(self) -> str:
        return f"{self.relation}: {self.statement}"
