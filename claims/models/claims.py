from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from analysis.meaning.labels import ENDINGS, OBLIGATIONS, Relation
from analysis.text.words import digest, normal_form
from claims.stances import Stance, leaning
from core import limits
from memories.models import Remembrance, Statement
from worlds.models import Forkable, Node, Simulation

STANCES = {
    Stance.BELIEVES.value: _("Believes"),
    Stance.SUSPECTS.value: _("Suspects"),
    Stance.UNCERTAIN.value: _("Uncertain"),
    Stance.DOUBTS.value: _("Doubts"),
    Stance.DENIES.value: _("Denies"),
}

STATES = {
    "open": pgettext_lazy("a promise", "Open"),
    "kept": pgettext_lazy("a promise", "Kept"),
    "broken": pgettext_lazy("a promise", "Broken"),
    "handed_on": _("Handed on"),
}


def state_of(topic: str, ending: str) -> str | None:
    """Return the state of a promise, a debt or the holding of an object. Nothing else has one."""
    if topic == "holds":
        return "handed_on" if ending else "open"
    if topic not in OBLIGATIONS or ending == Relation.UPDATE:
        return None
    return str(ending) or "open"


class Claim(Forkable):
    """What one character holds to be so about someone or something else."""

    class Category(models.TextChoices):
        APPEARANCE = "appearance", _("Appearance")
        PERSONALITY = "personality", _("Personality")
        PREFERENCE = "preference", _("Preference")
        AVERSION = "aversion", _("Aversion")
        CAPABILITY = "capability", _("Capability")
        HABIT = "habit", _("Habit")
        VALUE = "value", _("Value")
        RELATIONSHIP_EXPECTATION = "relationship_expectation", _("Relationship expectation")
        IDENTITY = "identity", _("Identity")
        STATE = "state", _("State")
        SAFETY = "safety", _("Safety")
        ACCESS = "access", _("Access")
        CONTENTS = "contents", _("Contents")
        PURPOSE = "purpose", _("Purpose")
        CONDITION = "condition", _("Condition")
        OWNERSHIP = "ownership", _("Ownership")
        RISK = "risk", _("Risk")
        HISTORY = "history", pgettext_lazy("a kind of belief", "History")
        OTHER = "other", _("Other")

    simulation = models.ForeignKey(
        Simulation, models.CASCADE, related_name="claims", verbose_name=_("simulation")
    )
    observer = models.ForeignKey(
        Node,
        models.CASCADE,
        related_name="claims",
        limit_choices_to={"kind": "character"},
        verbose_name=_("observer"),
    )
    subject = models.ForeignKey(
        Node, models.CASCADE, related_name="claims_about", verbose_name=_("subject")
    )
    category = models.CharField(_("category"), max_length=30, choices=Category)
    statement = models.TextField(_("statement"))
    normalized_statement = models.TextField(_("normal form"), blank=True)
    # This digests the normal form and the stance's leaning, to fit in a unique index.
    fingerprint = models.CharField(max_length=64, editable=False)
    # These find its duplicates and contradictions without reading every other claim.
    words_digest = models.CharField(max_length=64, editable=False)
    proposition_key = models.BigIntegerField(default=0, editable=False)
    names_digest = models.CharField(max_length=64, editable=False)  # It dates the key's names.
    stance = models.CharField(_("stance"), max_length=10, choices=STANCES)
    confidence = models.FloatField(_("confidence"))
    evidence: "models.ManyToManyField[Remembrance, Evidence]" = models.ManyToManyField(
        Remembrance, through="Evidence", related_name="claims"
    )
    unsupported = models.BooleanField(_("unsupported"), default=True)
    active = models.BooleanField(_("active"), default=True)
    merged_into = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    # A claim that formed by itself has the statement that gave it its wording.
    source = models.ForeignKey(
        Statement, models.SET_NULL, null=True, blank=True, editable=False, related_name="claims"
    )
    # A superseded claim has the statement that ended it, and the claim that this became, if any.
    ended_by = models.ForeignKey(
        Statement, models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )
    superseded_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, editable=False, related_name="supersedes"
    )
    ending = models.CharField(
        max_length=10, blank=True, editable=False, choices=[(r.value, r.value) for r in ENDINGS]
    )
    # This is the language model that proposed it.
    model = models.CharField(max_length=limits.NAME, blank=True, editable=False)
    version = models.PositiveIntegerField(_("version"), default=0)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        verbose_name = _("claim")
        verbose_name_plural = _("claims")
        constraints = [
            models.CheckConstraint(
                condition=~Q(observer=F("subject")), name="observer_is_not_subject"
            ),
            models.CheckConstraint(
                condition=Q(confidence__range=(0, 1)), name="claim_confidence_from_0_to_1"
            ),
            models.CheckConstraint(condition=Q(stance__in=list(STANCES)), name="known_stance"),
            models.CheckConstraint(
                condition=Q(active=False) | Q(merged_into=None), name="merged_is_inactive"
            ),
            models.UniqueConstraint(
                fields=["simulation", "observer", "subject", "category", "fingerprint"],
                condition=Q(active=True),
                name="no_duplicate_claim",
            ),
        ]
        indexes = [
            models.Index(fields=["simulation", "observer", "subject"]),
            models.Index(fields=["-updated_at", "-id"]),
        ]

    def __str__(self) -> str:
        return self.statement[:80]

    def get_absolute_url(self) -> str:
        return self.simulation.url("belief", self.observer.slug, self.pk)

    def take_fingerprints(self) -> None:
        self.fingerprint = digest(leaning(self.stance), self.normalized_statement)
        self.words_digest = digest(normal_form(self.statement))

    def stand_again(self) -> None:
        """Forget what had replaced a claim that is active."""
        self.merged_into = self.superseded_by = self.ended_by = None
        self.ending = ""

    @property
    def state(self) -> str | None:
        if not (self.source and (self.active or self.ending)):
            return None
        is_vague = self.source.topic == "holds" and not (self.ending or self.subject.is_object)
        return None if is_vague else state_of(self.source.topic, self.ending)

    @property
    def state_label(self) -> str:
        return str(STATES.get(self.state or "", ""))

    @property
    def formed_itself(self) -> bool:
        return self.source_id is not None

    @property
    def is_derived(self) -> bool:
        """Tell whether a model worded it, so that it may repeat a memory's text."""
        return bool(self.model or self.source_id)

    @property
    def is_rejection(self) -> bool:
        return leaning(self.stance) < 0


class Evidence(models.Model):
    """A memory that speaks for a claim's stance, or against it. It cannot do both."""

    claim = models.ForeignKey(
        Claim, models.CASCADE, related_name="citations", verbose_name=_("claim")
    )
    remembrance = models.ForeignKey(Remembrance, models.CASCADE, related_name="citations")
    supports = models.BooleanField(_("supports"))

    class Meta:
        ordering = ["id"]
        verbose_name_plural = _("evidence")
        constraints = [models.UniqueConstraint("claim", "remembrance", name="cited_once")]

    def __str__(self) -> str:
        return str(self.remembrance)
