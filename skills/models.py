from typing import ClassVar

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from core import limits
from memories.models import MemoryAtom
from skills import checks, levels
from skills.levels import FULL, TOP
from worlds.models import Dated, Forkable, Node, Simulation, Turn

LONGEST_TRAINING = 1_000_000  # years


class Possessed(Forkable, Dated):
    """The base of skills and conditions, which a character has from a given moment on."""

    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="%(class)ss")
    character = models.ForeignKey(Node, models.CASCADE, related_name="%(class)ss")
    name = models.CharField(_("name"), max_length=limits.TAG)
    key = models.TextField(editable=False)  # the name, normalised for case and width
    is_removed = models.BooleanField(default=False, editable=False)  # Past moments still show it.
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["created_at", "key"]
        constraints: ClassVar[list[models.BaseConstraint]] = [
            models.UniqueConstraint(
                "simulation",
                "character",
                "key",
                condition=Q(is_removed=False),
                name="%(class)s_named_once",
            )
        ]

    def __str__(self) -> str:
        return self.name


class Skill(Possessed):
    """A character's skill. It is primary if it has a level, and otherwise still being learned."""

    class Category(models.TextChoices):
        COMBAT = "combat", _("Combat")
        SOCIAL = "social", _("Social")
        MAGIC = "magic", _("Magic")
        CRAFT = "craft", _("Craft")
        KNOWLEDGE = "knowledge", _("Knowledge")

    category = models.CharField(_("category"), max_length=10, choices=Category, blank=True)
    level = models.PositiveSmallIntegerField(
        _("level"), null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(TOP)]
    )
    subskills = models.JSONField(_("subskills"), default=dict, blank=True)
    modifiers = models.JSONField(_("modifiers"), default=dict, blank=True)
    cues = models.JSONField(_("cues"), default=list, blank=True)
    learned_from = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    learned_at = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    training_years = models.FloatField(
        _("years of training"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(LONGEST_TRAINING)],
    )
    last_used = models.BigIntegerField(
        null=True, blank=True, help_text=_("As the author set it. A later practice outranks it.")
    )

    progress = models.PositiveSmallIntegerField(
        _("progress"), default=0, validators=[MaxValueValidator(FULL - 1)]
    )
    teacher = models.ForeignKey(Node, models.SET_NULL, null=True, blank=True, related_name="+")
    started = models.BigIntegerField(null=True, blank=True)
    blocked_by = models.CharField(_("blocked by"), max_length=limits.STATEMENT, blank=True)
    next_milestone = models.CharField(_("next milestone"), max_length=limits.STATEMENT, blank=True)

    class Meta(Possessed.Meta):
        constraints = [
            *Possessed.Meta.constraints,
            models.CheckConstraint(
                condition=Q(level=None) | Q(level__range=(1, TOP)), name="level_from_1_to_10"
            ),
            models.CheckConstraint(condition=Q(progress__lt=FULL), name="progress_below_100"),
        ]

    def get_absolute_url(self) -> str:
        return self.simulation.url("skill", self.character.slug, self.pk)

    @property
    def rank(self) -> str:
        return levels.rank(self.level)

    @property
    def level_text(self) -> str:
        return levels.level_text(self.level, self.simulation.world.language)

    @property
    def names(self) -> list[str]:
        """Return every name by which a text may refer to this skill."""
        return [self.name, *self.subskills, *self.cues]

    @property
    def subjects(self) -> list[checks.Subject]:
        """Return the skill and then its subskills, ready to be checked."""
        own = checks.Subject(self.name, self.level or 0, self.name, self.category, self.modifiers)
        ordered = sorted(self.subskills.items())  # PostgreSQL does not keep the order of keys.
        parts = ((name, levels.read_level(given) or 0) for name, given in ordered)
        return [own, *(own._replace(name=name, level=level) for name, level in parts)]


class Condition(Possessed):
    """A gift or a weakness that shifts skills when its trigger fires."""

    trigger = models.CharField(_("trigger"), max_length=limits.STATEMENT)
    effect = models.CharField(_("effect"), max_length=limits.STATEMENT)

    @property
    def is_computed(self) -> bool:
        return checks.is_computed(self)


class Revision(Dated):
    """One change to a skill or condition. The past is read by undoing later revisions."""

    skill = models.ForeignKey(
        Skill, models.CASCADE, null=True, blank=True, related_name="revisions"
    )
    condition = models.ForeignKey(
        Condition, models.CASCADE, null=True, blank=True, related_name="revisions"
    )
    simulation = models.ForeignKey(Simulation, models.CASCADE, related_name="+")
    before = models.JSONField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(skill=None) ^ Q(condition=None), name="a_skill_or_a_condition"
            )
        ]

    def __str__(self) -> str:
        return f"{self.skill or self.condition}: {', '.join(self.before)}"


class Practice(Dated):
    """One training session or use of a skill, with the memory that it left."""

    class Kind(models.TextChoices):
        TRAINING = "training", _("Training")
        USE = "use", _("Use")

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="practices")
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="practices")
    atom = models.ForeignKey(
        MemoryAtom, models.SET_NULL, null=True, blank=True, related_name="practices"
    )

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("skill", "turn", name="used_once_in_a_turn")]

    def __str__(self) -> str:
        return f"{self.skill}: {self.get_kind_display()}"
