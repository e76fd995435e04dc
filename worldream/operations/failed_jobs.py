"""Tells the owner of a job that it has been given up, and ends an import that it was for."""

from uuid import UUID, uuid4

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core import jobs, notifications
from core.models import Job, User
from worldream import tasks
from worldream.models import Import
from worlds.models import Simulation

# What the work is called, by the last part of its task's name.
LABELS = {
    "age_simulation": gettext_lazy("aging memories"),
    "embed_simulation": gettext_lazy("indexing memories by their meaning"),
    "read_memories": gettext_lazy("the language model's reading of entries"),
    "pitch_quests": gettext_lazy("the language model's wording of quests"),
    "propose_presence": gettext_lazy("the language model's guess of who is in each scene"),
    "score_conversation": gettext_lazy("the language model's scoring of a conversation"),
    "suggest_facts": gettext_lazy("the language model's suggestions for your profile"),
    "word_layers": gettext_lazy("the language model's wording of a relationship"),
    "sleep_if_due": gettext_lazy("condensing a relationship"),
    "save_idle_chat": gettext_lazy("saving a chat to its relationship"),
    "copy_sitting_again": gettext_lazy("updating a saved conversation"),
    "carry_on_import": gettext_lazy("an import"),
    "take_back_failed_import": gettext_lazy("taking back an import"),
}


def notify_owner(job: Job) -> None:
    """The administrators hear of a job that is nobody's."""
    name = job.task.rpartition(".")[2]
    text = _("Background work has failed: %s. The server's log has details.")
    subject = _import_or_simulation(job)
    notifications.notify(
        users=[job.user] if job.user else User.objects.filter(is_superuser=True),
        text=text % LABELS.get(name, name),
        url=subject.get_absolute_url() if subject and job.user else reverse("notifications"),
        subject=subject.pk if subject else uuid4(),
    )


def end_import(job: Job) -> None:
    """Take back an import that cannot be finished. If that is what failed, leave it as it is."""
    if job.task not in (tasks.carry_on_import.name, tasks.take_back_failed_import.name):
        return
    source = Import.objects.filter(pk=job.subject)
    unfinished = _("This import could not be finished. The server's log has details.")
    if source.filter(state=Import.State.RUNNING).update(
        state=Import.State.UNDOING, error=unfinished
    ):
        jobs.owe(tasks.take_back_failed_import, job.subject, user=job.user)
    else:
        stuck = _(
            "This import could not be taken back, so some of it may be left. "
            "The server's log has details."
        )
        source.filter(state=Import.State.UNDOING).update(state=Import.State.FAILED, error=stuck)


def _import_or_simulation(job: Job) -> Import | Simulation | None:
    try:
        pk = UUID(job.subject)
    except ValueError:
        return None
    return Import.objects.filter(pk=pk).first() or Simulation.objects.filter(pk=pk).first()
