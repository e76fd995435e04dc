"""Takes an import from its upload to its end, for the page, the API and the command."""

import time
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from core import jobs, limits
from core.database import large_page_cache
from core.errors import Conflict, Invalid, NotFound, Refusal, TooLarge
from core.llm import background
from core.models import User
from transfer import tasks
from transfer.importers.files import string
from transfer.imports import renames, steps, targets, upload
from transfer.imports.choices import validate_choices
from transfer.imports.plan import Plan
from transfer.imports.previews import mark_existing, preview_of
from transfer.imports.steps import Report
from transfer.manuscript import Format, Manuscript
from transfer.models import Import
from worlds import access
from worlds.models import Role, Simulation

State = Import.State
TIME_LIMIT_SECONDS = 240  # After this many seconds, other slow jobs get their turn.
KEPT = timedelta(days=1)


def find(user: User, import_id: object) -> "Importing":
    if (source := user.imports.filter(pk=str(import_id)).first()) is None:
        raise NotFound
    return Importing(source)


def receive(
    *, user: User, name: str, chunks: Iterable[bytes], choices: Mapping[str, Any]
) -> "Importing":
    importing = examine(user=user, name=name, chunks=chunks, choices=choices)
    importing.source.save()
    return importing


def examine(
    *, user: User, name: str, chunks: Iterable[bytes], choices: Mapping[str, Any]
) -> "Importing":
    """Read the file into an unsaved import. An unreadable file is deleted again."""
    name = one_line(string(PurePosixPath(name.replace("\\", "/")).name))[-limits.NAME :]
    importing = Importing(Import(user=user, name=name or _("Upload")))
    path, checked = importing.source.path, validate_choices(choices)
    try:
        with path.open("wb") as file:
            for chunk in chunks:
                if file.write(chunk) and file.tell() > limits.UPLOAD_BYTES:
                    megabytes = limits.UPLOAD_BYTES // 2**20
                    raise TooLarge(_("A file can be at most %d MB.") % megabytes)
        importing._apply(checked, is_new=True)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return importing


def drop_old_uploads() -> None:
    before = timezone.now() - KEPT
    Import.objects.filter(state=State.PREVIEW, created_at__lt=before).delete()
    waiting = Import.objects.filter(state__in=[State.PREVIEW, State.RUNNING])
    needed, is_settled = {source.path for source in waiting}, time.time() - 3600
    for path in set(settings.FILE_UPLOAD_TEMP_DIR.glob("*.import")) - needed:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < is_settled:
                path.unlink()


class Importing:
    def __init__(self, source: Import) -> None:
        self.source, self.user = source, source.user

    @cached_property
    def manuscript(self) -> Manuscript:
        return upload.manuscript_of(self.source, targets.target_of(self.source))

    @property
    def plan(self) -> Plan:
        return Plan(self.manuscript, self.source.choices, self.source.proposed)

    def choose(self, choices: Mapping[str, Any]) -> None:
        """Apply the user's choices. `names` and `scenes` are added to those chosen before."""
        if self.source.state != State.PREVIEW:
            raise self._too_late()
        self._apply(validate_choices(choices))
        chosen = ("world", "run", "format", "preview", "choices")
        fields = {name: getattr(self.source, name) for name in chosen}
        if not self._rows.filter(state=State.PREVIEW).update(**fields):
            raise self._too_late()

    def ask_the_model(self) -> None:
        """Have the language model read the scenes of a prose text. Only the user starts this."""
        if self.source.state != State.PREVIEW:
            raise self._too_late()
        if self.source.format != Format.PROSE:
            raise Invalid(_("Only prose is read by the language model."))
        background.required()
        background.enqueue(tasks.propose_presence, self.source.pk, user=self.user)

    def start(self, *, in_background: bool = True) -> None:
        source = self.source
        with transaction.atomic():
            if not self._rows.filter(state=State.PREVIEW).update(state=State.RUNNING):
                raise self._too_late()
            source.refresh_from_db(fields=["state", "proposed"])
            if source.format != Format.ARCHIVE:
                source.simulation = targets.settle(source).simulation
                source.world, source.run = str(source.simulation.world_id), source.simulation.slug
            source.save()
            if in_background:
                self._enqueue()

    def take_back(self, *, in_background: bool = True) -> None:
        """Cancel an import that is waiting or running, or undo one that is done."""
        if self._rows.filter(state=State.PREVIEW).delete()[0]:
            self.source.path.unlink(missing_ok=True)
            self.source.state = State.UNDONE
            return
        if self.source.simulation:
            needed = Role.OWNER if self.source.format == Format.ARCHIVE else Role.EDITOR
            access.visit(self.user, self.source.simulation.world, self.source.run).require(needed)
        with transaction.atomic():
            started = self._rows.filter(state__in=[State.RUNNING, State.DONE])
            if not started.update(state=State.UNDOING):
                raise self._too_late()
            self.source.refresh_from_db()
            if in_background:
                self._enqueue()

    @large_page_cache()
    def run(self, report: Report | None = None) -> None:
        """Run to the end if there is a `report`. Otherwise run one stint, and queue the rest."""
        source, until = self.source, None if report else time.monotonic() + TIME_LIMIT_SECONDS
        try:
            is_stored = source.state == State.RUNNING and self._store(report, until)
            if is_stored and self._rows.filter(state=State.RUNNING).update(state=State.DONE):
                source.path.unlink(missing_ok=True)
        except Refusal as refusal:
            self._rows.filter(state=State.RUNNING).update(state=State.UNDOING, error=refusal.detail)
        if not self._rows.exists():  # Its world has been deleted.
            return
        source.refresh_from_db()
        if source.state == State.UNDOING:
            steps.take_back(source, until)
        if source.is_busy and until:
            with transaction.atomic():
                self._enqueue()

    def holding_job(self) -> AbstractContextManager[None]:
        """Hold the import's job for a command. If that is killed, a worker or server finishes."""
        return jobs.run_inline(tasks.run_import, self.source.pk, user=self.user)

    def _store(self, report: Report | None, until: float | None) -> bool:
        """Store as much as time allows, and return whether all of it is stored now."""
        if self.source.format == Format.ARCHIVE:
            return steps.unpack(self.source, sum(self.manuscript.rows.values()), report)
        if (visit := targets.target_of(self.source)) is None:
            raise NotFound
        return steps.write(self.source, visit, self.plan, report, until)

    def _apply(self, given: dict[str, Any], *, is_new: bool = False) -> None:
        source, basis = self.source, self._basis
        casting = {key: given.pop(key) for key in given.keys() & {"scenes", "narrator"}}
        before = self.plan if any(casting.values()) and not is_new else None
        source.run = given.pop("simulation", Simulation.MAIN if "world" in given else source.run)
        source.world = given.pop("world", source.world)
        if "names" in given:
            originals = renames.original_names(source.preview, source.choices)
            earlier = source.choices.get("names", {})
            given["names"] = renames.with_renames(earlier, given["names"], originals)
        source.choices = source.choices | given
        renames_readers = source.format == Format.LOREBOOK and "names" in given
        if is_new or renames_readers or self._basis != basis:
            self._rebuild_preview()
        visit, renamed = targets.target_of(source), source.choices.get("names", {})
        mark_existing(source.preview, renamed, visit.simulation if visit else None)
        if any(casting.values()):
            self._choose_casting(casting, before or self.plan)
        elif "narrator" in casting:
            source.choices["narrator"] = ""

    def _choose_casting(self, given: dict[str, Any], before: Plan) -> None:
        """Store the narrator and the scenes by original names, which later renames leave alone.

        They may name people as the preview showed them `before` this change, or as it does after.
        """
        source, after = self.source, self.plan
        if source.format != Format.PROSE:
            raise Invalid(_("Only prose has scenes and a narrator to choose."), field="scenes")

        def original(name: str) -> str:
            return (before if name in before.figures else after).original(name)

        scenes = {
            start: {
                "present": list(map(original, scene["present"])),
                "told_by": original(scene.get("told_by", "")),
            }
            for start, scene in given.get("scenes", {}).items()
        }
        narrator = {"narrator": original(given["narrator"])} if "narrator" in given else {}
        after.require_known({"scenes": scenes, **narrator})
        earlier = source.choices.get("scenes", {})
        source.choices = source.choices | narrator | {"scenes": earlier | scenes}

    @property
    def _basis(self) -> tuple[object, ...]:
        """Return the choices that affect how the file is read."""
        source = self.source
        return source.world, source.run, *map(source.choices.get, ("format", "hidden", "character"))

    def _rebuild_preview(self) -> None:
        self.__dict__.pop("manuscript", None)
        visit = targets.target_of(self.source)
        self.source.format = self.manuscript.format
        home = None if self.manuscript.sessions or not visit else visit.simulation
        self.source.preview = preview_of(self.manuscript, home)

    def _enqueue(self) -> None:
        jobs.enqueue(tasks.run_import, self.source.pk, user=self.user, at_once=True)

    @property
    def _rows(self) -> QuerySet[Import]:
        return Import.objects.filter(pk=self.source.pk)

    def _too_late(self) -> Conflict:
        return Conflict(_("This import has moved on. Look at it again."), code="moved_on")
