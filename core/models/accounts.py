from uuid import UUID

from django.contrib.auth.models import AbstractUser
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core import limits
from core.errors import NotFound


class User(AbstractUser):
    username = models.CharField(
        _("name"),
        max_length=150,
        unique=True,
        help_text=_("Letters, digits and @ . + - _"),
        validators=[
            UnicodeUsernameValidator(),
            # Names appear in addresses, where ".." means something else.
            RegexValidator(r"\w", _("A name needs at least one letter or digit.")),
        ],
        error_messages={"unique": _("This name is taken.")},
    )

    confined_to: UUID | None = None  # the one world that this request's token opens

    def lock(self) -> None:
        """Wait for this account's other writers. Every write of its private data begins here."""
        if not User.objects.select_for_update(no_key=True).filter(pk=self.pk).values_list("pk"):
            raise NotFound


class ApiToken(models.Model):
    """Only a digest is stored, so a copy of the database opens no door."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=limits.NAME)
    prefix = models.CharField(_("begins with"), max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(_("read-only"), default=False)
    # No reference: this package knows nothing of worlds. Deleting one deletes its tokens.
    world_id = models.UUIDField(_("world"), null=True, blank=True)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    last_used_at = models.DateTimeField(_("last used"), null=True, blank=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class SetupKey(models.Model):
    """The secret in the link that creates the first administrator."""

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.created_at:%Y-%m-%d %H:%M}"
