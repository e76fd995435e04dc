"""Tells the owner of a job that it has been given up."""

from typing import Any
from uuid import UUID, uuid4

from celery import current_app
from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext as _

from core import jobs, notifications
from core.models import Job, User
from transfer.models import Import
from worlds.models import Simulation


@receiver(jobs.job_failed)
def notify_owner(job: Job, is_repeat: bool, **kwargs: Any) -> None:
    """Send one notification for each piece of work. A job with no owner goes to administrators."""
    if is_repeat:
        return
    label = getattr(current_app.tasks.get(job.task), "label", job.task.rpartition(".")[2])
    subject = _import_or_simulation(job)
    notifications.notify(
        users=[job.user] if job.user else User.objects.filter(is_superuser=True),
        text=_("Background work has failed: %s. The server's log has details.") % label,
        url=subject.get_absolute_url() if subject and job.user else reverse("notifications"),
        subject=subject.pk if subject else uuid4(),
    )


def _import_or_simulation(job: Job) -> Import | Simulation | None:
    try:
        pk = UUID(job.subject)
    except ValueError:
        return None
    return Import.objects.filter(pk=pk).first() or Simulation.objects.filter(pk=pk).first()
