from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.models.accounts import User


class Job(models.Model):
    """Work that is owed. The row goes away when the work is done, or a week after it fails."""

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
    # The attempts that went wrong for another reason than an outage.
    failures = models.PositiveIntegerField(default=0)
    # For a job that has failed, this is when it was given up.
    reissue_at = models.DateTimeField(default=timezone.now, db_index=True)
    error = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.task}({self.subject})"
