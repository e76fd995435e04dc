from functools import cached_property
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from analysis.meaning.rating import Rating, labels_in
from analysis.tags import TRAUMA, Category, has_tag
from memories.constants import MemoryState, Tier
from memories.models.atoms import Embedded, MemoryAtom
from memories.traits import Trait
from worlds.models import EventType, Node, Simulation, Turn

TIERS = {
    Tier.SHORT.value: _("Short-term"),
    Tier.MEDIUM.value: _("Medium-term"),
    Tier.LONG.value: _("Long-term"),
}
STATES = {
    MemoryState.HELD.value: _("Held"),
    MemoryState.FADED.value: _("Archived by time"),
    MemoryState.FORGOTTEN.value: _("Forgotten"),
}
CATEGORIES = {
    Category.TRAUMA.value: _("Trauma"),
    Category.TRIUMPH.value: _("Triumph"),
    Category.RELATIONSHIP.value: _("Relationship"),
    Category.SKILL.value: _("Skill"),
    Category.SECRET.value: _("Secret"),
    Category.OTHER.value: _("Other"),
}
ONE_TO_TEN = [MinValueValidator(1), MaxValueValidator(10)]
ZERO_TO_ONE = [MinValueValidator(0.0), MaxValueValidator(1.0)]


class Remembrance(Embedded):
    """One character's copy of a memory. It has its own vector only if it has its own words."""

    class Reason(models.TextChoices):
        MANUAL = "manual", _("The author's choice")
        TRAUMA = "trauma", _("Repressed")
        TIME = "time", _("Faded with time")
        REPLACED = "replaced", _("Replaced by another memory")
        TRAIT = "trait", _("Lost to a trait")

    CHOSEN_REASONS = {reason: label for reason, label in Reason.choices if reason != "trait"}

    class Stance(models.TextChoices):
        REMEMBER = "remember", _("Remembers it")
        INFER = "infer", _("Infers it")
        BELIEVE = "believe", _("Believes it")
        DOUBT = "doubt", _("Doubts it")
        DENY = "deny", _("Denies it")
        MISTAKE = "mistake", _("Is mistaken about it")

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="remembrances")
    character = models.ForeignKey(Node, models.CASCADE, related_name="remembrances")
    atom = models.ForeignKey(MemoryAtom, models.CASCADE, related_name="remembrances")

    # How it was learned
    turn = models.ForeignKey(
        Turn, models.CASCADE, null=True, blank=True, related_name="remembrances"
    )
    sequence = models.PositiveIntegerField(help_text=_("Its turn, or the latest one at the time."))
    learned_at = models.BigIntegerField()
    event_type = models.CharField(max_length=12, choices=EventType, default=EventType.EXPERIENCED)
    told_by = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    is_standing = models.BooleanField(
        default=False, help_text=_("Common knowledge, or a faction's. It does not age.")
    )
    via_narrator = models.BooleanField(
        default=False, help_text=_("Held only for being an all-knowing narrator.")
    )
    is_set_aside = models.BooleanField(
        default=False, help_text=_("Its entry is set aside, so nobody knows it for now.")
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    retconned_at = models.DateTimeField(null=True, blank=True, editable=False)

    # How it is held
    tier = models.CharField(_("tier"), max_length=10, choices=TIERS, default=Tier.SHORT.value)
    state = models.CharField(
        _("state"), max_length=10, choices=STATES, default=MemoryState.HELD.value
    )
    reason = models.CharField(_("why forgotten"), max_length=10, choices=Reason, blank=True)
    pinned = models.BooleanField(_("pinned"), default=False)
    importance = models.PositiveSmallIntegerField(_("importance"), validators=ONE_TO_TEN)
    emotional_weight = models.PositiveSmallIntegerField(
        _("emotional weight"), validators=ONE_TO_TEN
    )
    is_unrated = models.BooleanField(
        default=False, help_text=_("Nobody has judged its importance yet, so time spares it.")
    )
    confidence = models.FloatField(_("confidence"), validators=ZERO_TO_ONE)
    salience = models.FloatField(_("salience"), validators=ZERO_TO_ONE)
    behavioral_relevance = models.FloatField(_("behavioural relevance"), validators=ZERO_TO_ONE)
    stance = models.CharField(_("stance"), max_length=10, choices=Stance, default=Stance.REMEMBER)

    # What it says
    wording = models.TextField(blank=True, help_text=_("In place of the shared text."))
    unnamed = models.JSONField(
        default=list, blank=True, help_text=_("Whom its own wording leaves out, by id.")
    )
    details = models.TextField(_("added details"), blank=True)
    gist = models.TextField(blank=True, help_text=_("What compression left, if it left less."))
    tags = models.JSONField(_("tags"), default=list, blank=True)
    context = models.TextField(_("why it mattered"), blank=True)
    category = models.CharField(_("category"), max_length=20, choices=CATEGORIES, blank=True)
    triggers = models.JSONField(_("triggers"), default=list, blank=True)
    effects = models.TextField(_("effects"), blank=True)
    linked = models.JSONField(default=list, blank=True, help_text=_("By the author, by id."))
    marks = models.JSONField(default=list, blank=True, help_text=_("The traits that touched it."))

    # Bookkeeping
    due_at = models.BigIntegerField(null=True, blank=True)
    changed_at = models.BigIntegerField(null=True, blank=True)
    revision = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name = _("remembrance")
        verbose_name_plural = _("remembrances")
        constraints = [
            models.UniqueConstraint("simulation", "character", "atom", name="one_hold_per_atom"),
            models.CheckConstraint(
                condition=Q(importance__range=(1, 10), emotional_weight__range=(1, 10)),
                name="importance_and_weight_from_1_to_10",
            ),
            models.CheckConstraint(
                condition=Q(
                    confidence__range=(0, 1),
                    salience__range=(0, 1),
                    behavioral_relevance__range=(0, 1),
                ),
                name="strength_of_hold_from_0_to_1",
            ),
            models.CheckConstraint(condition=Q(tier__in=list(TIERS)), name="known_tier"),
            models.CheckConstraint(
                condition=Q(pinned=False) | Q(state="held"), name="pinned_is_held"
            ),
            models.CheckConstraint(
                condition=(Q(state="forgotten") & ~Q(reason=""))
                | Q(state__in=["held", "faded"], reason=""),
                name="forgotten_has_a_reason",
            ),
        ]
        indexes = [
            models.Index(fields=["simulation", "character", "tier", "state", "learned_at"]),
            models.Index(fields=["simulation", "due_at"]),
            models.Index(fields=["simulation", "revision"]),
        ]

    def __str__(self) -> str:
        return f"{self.character}: {self.content[:60]}"

    def get_absolute_url(self) -> str:
        return self.simulation.url("memory", self.character.slug, self.atom_id)

    @property
    def text(self) -> str:
        return self.wording or self.atom.summary

    @property
    def content(self) -> str:
        """Return the wording for its tier: the gist, if it has one."""
        return self.gist or self.text

    @property
    def full_text(self) -> str:
        return f"{self.text}\n{self.details}" if self.details else self.text

    @property
    def involved(self) -> list[Node]:
        return [node for node in self.atom.about if node.pk.hex not in self.unnamed]

    @property
    def place(self) -> Node | None:
        place = self.atom.place
        return None if place is None or place.pk.hex in self.unnamed else place

    @cached_property
    def external_id(self) -> str | None:
        """Return its entry's external id. A query may annotate this instead."""
        return self.turn.external_id if self.turn else None

    @property
    def has_own_words(self) -> bool:
        return bool(self.wording or self.details)

    @property
    def is_forgotten(self) -> bool:
        return self.state == MemoryState.FORGOTTEN

    @property
    def is_immutable(self) -> bool:
        return self.tier == Tier.LONG

    @property
    def is_trauma(self) -> bool:
        return self.category == Category.TRAUMA or has_tag(self.tags, TRAUMA)

    @property
    def appraisal(self) -> dict[str, Any]:
        """Return the model's appraisal, which applies only to the shared text."""
        return {} if self.wording else self.atom.appraisal

    @property
    def rating(self) -> Rating:
        """Return the local model's rating or, where that does not apply, what the tags say."""
        if self.atom.rating and (self.is_blurred or not self.wording):
            return Rating.from_json(self.atom.rating)
        return Rating(self.importance, self.emotional_weight, *labels_in(self.tags))

    @property
    def by_model(self) -> list[str]:
        """Return the names of the fields that still have a language model's values."""
        made = self.appraisal
        matches = {
            "importance": made.get("importance") == self.importance,
            "emotional_weight": made.get("emotional_weight") == self.emotional_weight,
            "involved": bool(made.get("participants")),
            "content": "gist" in made and self.gist.endswith(made["gist"]),
            "category": made.get("category") == self.category,
            "triggers": "triggers" in made and set(made["triggers"]) <= set(self.triggers),
            "effects": made.get("effects") == self.effects,
        }
        return [name for name, is_match in matches.items() if is_match]

    @property
    def made_by(self) -> str:
        return "model" if self.by_model else "rules" if self.turn_id else "author"

    @property
    def is_blurred(self) -> bool:
        return any(mark["trait"] == Trait.DETAIL_LOSS for mark in self.marks)

    @property
    def undistorted(self) -> str | None:
        """Return the true text if a trait has blurred it. Only the author may see this."""
        return self.atom.summary if self.is_blurred else None
