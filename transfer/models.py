import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core import limits
from core.models import User
from memories.models import MemoryAtom
from transfer.manuscript import Format
from worlds.models import Node, Simulation


class Import(models.Model):
    """The import of one file. The file itself is kept only until it has been read."""

    class State(models.TextChoices):
        PREVIEW = "preview", _("Waiting for you")
        RUNNING = "running", _("Importing")
        DONE = "done", _("Imported")
        UNDOING = "undoing", _("Being taken back")
        UNDONE = "undone", _("Taken back")
        FAILED = "failed", _("Failed")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="imports")
    name = models.CharField(_("file"), max_length=limits.NAME)
    format = models.CharField(_("format"), max_length=10, choices=Format)
    world = models.CharField(_("world"), max_length=limits.NAME, blank=True)  # It may be new.
    run = models.CharField(max_length=limits.SLUG, default=Simulation.MAIN)
    simulation = models.ForeignKey(
        Simulation, models.CASCADE, null=True, blank=True, related_name="+"
    )
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.PREVIEW)
    preview = models.JSONField(default=dict, blank=True)
    choices = models.JSONField(default=dict, blank=True)
    proposed = models.JSONField(
        default=dict, blank=True, help_text=_("Who the language model thinks is in each scene.")
    )
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    added = models.JSONField(default=dict, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def path(self) -> Path:
        return Path(settings.FILE_UPLOAD_TEMP_DIR) / f"{self.pk}.import"

    @property
    def is_busy(self) -> bool:
        return self.state in (self.State.RUNNING, self.State.UNDOING)


class ImportStep(models.Model):
    """Records what one transaction of an import made, so that it can be undone."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="steps")
    kind = models.CharField(_("kind"), max_length=20)
    ids = models.JSONField(default=list)
    look = models.CharField(max_length=64, blank=True)  # This is the new node's digest.

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{len(self.ids)} {self.kind}"


class Card(models.Model):
    """A character's card as imported, kept for export. Its lore is stored as memories instead."""

    node = models.OneToOneField(Node, models.CASCADE, related_name="card")
    data = models.JSONField(default=dict, blank=True)
    portrait = models.BinaryField(null=True)

    def __str__(self) -> str:
        return str(self.node)


class Provenance(models.Model):
    """The fields that a memory had in the file that it came from, without its text."""

    atom = models.OneToOneField(MemoryAtom, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, db_index=True)  # It identifies a repeated import.
    fields = models.JSONField(default=dict, blank=True)
    book = models.JSONField(default=dict, blank=True)

    def __str__(self) -> str:
        return str(self.atom)
