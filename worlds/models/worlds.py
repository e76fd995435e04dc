import uuid
from typing import TYPE_CHECKING

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core import limits
from core.models import User
from worlds.calendar import Calendar
from worlds.custom_calendar import calendar_of
from worlds.slugs import validate_slug

if TYPE_CHECKING:
    from worlds.models.simulations import Simulation


class World(models.Model):
    class Language(models.TextChoices):
        ENGLISH = "en", "English"
        GERMAN = "de", "Deutsch"
        CHINESE = "zh", "中文"
        # The multilingual model reads these. What the program itself writes is in English.
        FRENCH = "fr", "Français"
        SPANISH = "es", "Español"
        ITALIAN = "it", "Italiano"
        PORTUGUESE = "pt", "Português"
        DUTCH = "nl", "Nederlands"
        POLISH = "pl", "Polski"
        TURKISH = "tr", "Türkçe"
        RUSSIAN = "ru", "Русский"
        UKRAINIAN = "uk", "Українська"
        JAPANESE = "ja", "日本語"
        KOREAN = "ko", "한국어"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="worlds", verbose_name=_("owner"))
    slug = models.CharField(_("slug"), max_length=limits.SLUG, validators=[validate_slug])
    title = models.CharField(_("title"), max_length=limits.NAME)
    description = models.TextField(_("description"), blank=True)
    language = models.CharField(
        _("language"),
        max_length=10,
        choices=Language,
        default=Language.ENGLISH,
        help_text=_("The language of its stories. Any but English takes a model of 480 MB."),
    )
    forgetting = models.BooleanField(
        _("characters forget"),
        default=True,
        help_text=_(
            "When this is off, what time would erode is archived and can still be recalled."
        ),
    )
    forms_beliefs = models.BooleanField(
        _("beliefs form by themselves"),
        default=True,
        help_text=_("Characters come to believe the lasting facts that they hear and see."),
    )
    review_proposals = models.BooleanField(
        _("hold proposals for review"),
        default=False,
        help_text=_(
            "Beliefs that form by themselves, and changes that a game or a model proposes, "
            "wait for your approval."
        ),
    )
    model_reads = models.BooleanField(
        _("the language model reads along"),
        default=True,
        help_text=_(
            "If one is connected, it weighs each new memory, proposes beliefs and words quests."
        ),
    )
    calendar_rules = models.JSONField(default=dict, blank=True, editable=False)  # empty: Gregorian
    nodes_version = models.UUIDField(default=uuid.uuid4, editable=False)  # the nodes' cache key
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["title", "id"]
        constraints = [models.UniqueConstraint("owner", "slug", name="world_slug_per_owner")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("world", args=[self.owner.username, self.slug])

    @property
    def main(self) -> "Simulation":
        return next(run for run in self.simulations.all() if run.slug == run.MAIN)

    @property
    def calendar(self) -> Calendar:
        return calendar_of(self.calendar_rules)
