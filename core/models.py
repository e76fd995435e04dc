from uuid import UUID

from django.contrib.auth.models import AbstractUser
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core import limits
from core.errors import NotFound
from core.ids import ordered_id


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

    confined_to: UUID | None = None  # It is the one world that this request's token opens.

    def lock(self) -> None:
        """Wait for this account's other writers. Every write of its private data begins here."""
        if not User.objects.select_for_update(no_key=True).filter(pk=self.pk).values_list("pk"):
            raise NotFound


class ApiToken(models.Model):
    """A token for the API. Only its digest is stored, so a copy of the database cannot be used."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=limits.NAME)
    prefix = models.CharField(_("begins with"), max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(_("read-only"), default=False)
    # It is no foreign key, as `core` knows nothing of worlds. Deleting a world deletes its tokens.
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


class IdempotencyRecord(models.Model):
    """The response to a form or to a request with an `Idempotency-Key`, encrypted for a repeat."""

    digest = models.CharField(max_length=64, unique=True, help_text=_("Of the user and the key."))
    status = models.PositiveSmallIntegerField(_("status"), default=0)
    sealed = models.BinaryField(default=b"")
    created_at = models.DateTimeField(_("created"), auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"{self.created_at:%Y-%m-%d %H:%M}"


class Job(models.Model):
    """A piece of background work. It is deleted once it is done, or a week after it fails."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        WAITING = "waiting", _("Waiting to retry")
        FAILED = "failed", _("Failed")

    task = models.CharField(max_length=200)
    subject = models.CharField(max_length=64, help_text=_("The id that the task is called with."))
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="jobs")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempts = models.PositiveIntegerField(default=0)
    # This counts the attempts that went wrong for another reason than an outage.
    failures = models.PositiveIntegerField(default=0)
    # For a job that has failed, this is when it was given up.
    reissue_at = models.DateTimeField(default=timezone.now, db_index=True)
    error = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.task}({self.subject})"


class ModelServer(models.Model):
    """The language model's server, as the operator set it on the page. There is at most one."""

    url = models.CharField(_("address"), max_length=limits.STATEMENT)
    model = models.CharField(_("model"), max_length=limits.NAME)
    key = models.TextField(_("key"), blank=True)  # It is stored as `core.encryption` returns it.
    context_tokens = models.PositiveIntegerField(_("context size"), default=limits.MODEL_CONTEXT)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_model_server")]

    def __str__(self) -> str:
        return self.model


class ModelCall(models.Model):
    """The cost of one call to the language model. It holds none of the prompt or the reply."""

    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    purpose = models.CharField(_("purpose"), max_length=40)
    model = models.CharField(_("model"), max_length=limits.NAME)
    prompt_tokens = models.PositiveIntegerField(_("tokens sent"), default=0)
    completion_tokens = models.PositiveIntegerField(_("tokens received"), default=0)
    is_estimated = models.BooleanField(default=False, help_text=_("The server gave no count."))
    failure = models.CharField(_("failure"), max_length=40, blank=True)
    reason = models.TextField(_("reason"), blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.purpose}: {self.prompt_tokens} + {self.completion_tokens}"


class Notification(models.Model):
    """A notice to a user. It never holds a memory's text, so an erasure has no copy to find."""

    user = models.ForeignKey(User, models.CASCADE, related_name="notifications")
    text = models.TextField(_("text"))
    url = models.TextField()
    subject = models.UUIDField(db_index=True, help_text=_("The id of what it is about."))
    is_read = models.BooleanField(_("read"), default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text


class Removal(models.Model):
    """Says that something was removed for good, so that a restore does not bring it back.

    It holds ids and digests only, never a text or a name.
    """

    class Kind(models.TextChoices):
        # Each comment says what the key is.
        ACCOUNT = "account"  # Nothing.
        SECRET = "secret"  # noqa: S105  # The digest of a token, an invitation or a set-up link.
        MEMBERSHIP = "membership"  # The world's id.
        PROFILE = "profile"  # The profile's kind.
        SUGGESTION = "suggestion"  # The suggestion's digest.
        RELATIONSHIP = "relationship"  # Its id.
        CONVERSATION = "conversation"  # The relationship's id and the conversation's.
        CLAIM = "claim"  # Its id.
        MEMORY = "memory"  # The atom's id.
        MEMORY_OF_ENTRY = "memory_of_entry"  # The entry's id.
        MEMORY_TEXT = "memory_text"  # The id that an atom's copies share, and its text's digest.
        MISSING_ROW = "missing_row"  # The model and id of a row that the first release deleted.

    id = models.UUIDField(primary_key=True, default=ordered_id, editable=False)
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    # This is the fingerprint of the account that it belonged to, and empty for a secret.
    account = models.CharField(max_length=64, blank=True)
    key = models.CharField(max_length=120, blank=True)
    # These are the options that an erasure was called with.
    options = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind} ({self.created_at:%Y-%m-%d %H:%M})"
