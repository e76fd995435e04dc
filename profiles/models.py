import json

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from analysis.text.words import digest
from core import limits
from core.models import User


def tag_of(content: object) -> str:
    """Return an ETag for the content, whatever order a database returns its keys in."""
    return digest(json.dumps(content, sort_keys=True))[:32]


class Profile(models.Model):
    """The facts that a user wants an assistant to know. Nobody else can read them."""

    class Kind(models.TextChoices):
        USER = "user", _("Personal profile")
        WORK = "work", _("Work profile")

    user = models.ForeignKey(User, models.CASCADE, related_name="profiles")
    kind = models.CharField(_("kind"), max_length=4, choices=Kind)
    content = models.JSONField(_("content"))
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["user", "kind"]
        constraints = [
            models.UniqueConstraint("user", "kind", name="one_profile_of_a_kind"),
            models.CheckConstraint(condition=Q(kind__in=["user", "work"]), name="known_profile"),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class Suggestion(models.Model):
    """A fact that may belong in a profile. Once decided on, only its digest is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="suggestions")
    field = models.CharField(_("field"), max_length=40)
    value = models.TextField(_("value"), blank=True)
    quote = models.TextField(_("quote"), blank=True)
    origin = models.CharField(max_length=limits.NAME, editable=False)
    made_by = models.CharField(_("made by"), max_length=limits.NAME)
    digest = models.CharField(max_length=64, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("user", "digest", name="suggested_once")]

    def __str__(self) -> str:
        return self.field
