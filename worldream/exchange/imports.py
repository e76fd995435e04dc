"""An import from its upload to its end. The page, the API and the command all call these."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from core import jobs, limits
from core.errors import Conflict, Invalid, NotFound, Refusal, TooLarge
from core.llm import background
from core.models import User
from core.storage import roomy_cache
from core.text.sentences import one_line
from worldream.exchange import choices as choosing
from worldream.exchange import undoing
from worldream.exchange.archive import unpacking
from worldream.exchange.manuscript import Format, Knowledge, Manuscript, Options
from worldream.exchange.plan import Plan
from worldream.exchange.previews import by_name, name_key, preview_of
from worldream.exchange.readers import detection
from worldream.exchange.readers.files import Zip, string
from worldream.exchange.writing import Writer
from worldream.models import Import, ImportStep
from worldream.play.chat.personas import assistant_of
from worlds import access
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Role, Simulation, World
from worlds.services.worlds import create_world, delete_world
from worlds.slugs import PATTERN, free_slug, normal_slug, validate_slug

State = Import.State
STINT = 240  # seconds, after which other slow jobs get their turn
BREATH = 0.06  # seconds between two transactions, in which other writers get their turn
TASK = "worldream.tasks.carry_on_import"
KEPT = timedelta(days=1)
Report = Callable[[int, int], None]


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
    """Reads the file, and leaves saving to the caller. Nothing stays of one that is unreadable."""
    name = one_line(string(PurePosixPath(name.replace("\\", "/")).name))[-limits.NAME :]
    importing = Importing(Import(user=user, name=name or _("Upload")))
    path, checked = importing.source.path, choosing.checked(choices)
    try:
        with path.open("wb") as file:
            for chunk in chunks:
                if file.write(chunk) and file.tell() > limits.UPLOAD_BYTES:
                    raise TooLarge(
                        _("A file can be at most %d MB.") % (limits.UPLOAD_BYTES // 2**20)
                    )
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
        source, visit = self.source, self._target()
        given = {
            name: source.choices[name] for name in ("format", "hidden") if name in source.choices
        }
        given |= {"calendar": visit.world.calendar} if visit else {}
        options = Options(
            PurePosixPath(source.name).stem,
            self.user.get_full_name() or self.user.username,
            **given,
        )
        try:
            with source.path.open("rb") as file:
                manuscript = detection.read(file, options)
        except FileNotFoundError:
            raise Conflict(
                _("The file is no longer here. Upload it again."), code="file_gone"
            ) from None
        if visit and manuscript.format == Format.PROSE:
            _meet_the_known(manuscript, Directory(visit.simulation))
        if manuscript.format == Format.LOREBOOK:
            _drop_blind_exclusions(Plan(manuscript, source.choices, {}), visit)
        return manuscript

    @property
    def plan(self) -> Plan:
        return Plan(self.manuscript, self.source.choices, self.source.proposed.get("scenes", {}))

    def choose(self, choices: Mapping[str, Any]) -> None:
        """`names` and `scenes` are added to those chosen before."""
        self._require(State.PREVIEW)
        self._apply(choosing.checked(choices))
        fields = {
            name: getattr(self.source, name)
            for name in ("world", "run", "format", "preview", "choices")
        }
        if not self._rows.filter(state=State.PREVIEW).update(**fields):
            raise self._too_late()

    def ask_the_model(self) -> None:
        if self.source.format == Format.PROSE:
            with transaction.atomic():
                background.owe("worldream.tasks.propose_presence", self.source.pk, user=self.user)

    def start(self, *, in_background: bool = True) -> None:
        source = self.source
        with transaction.atomic():
            if not self._rows.filter(state=State.PREVIEW).update(state=State.RUNNING):
                raise self._too_late()
            source.refresh_from_db(fields=["state", "proposed"])
            if source.format != Format.ARCHIVE:
                source.simulation = self._settle().simulation
                source.world, source.run = str(source.simulation.world_id), source.simulation.slug
            source.save()
            if in_background:
                self._owe()

    def take_back(self, *, in_background: bool = True) -> None:
        """Cancels one that is waiting or running, and undoes one that is done."""
        if self._rows.filter(state=State.PREVIEW).delete()[0]:
            self.source.path.unlink(missing_ok=True)
            self.source.state = State.UNDONE
            return
        if self.source.simulation:
            needed = Role.OWNER if self.source.format == Format.ARCHIVE else Role.EDITOR
            access.visit(self.user, self.source.simulation.world, self.source.run).require(needed)
        with transaction.atomic():
            if not self._rows.filter(state__in=[State.RUNNING, State.DONE]).update(
                state=State.UNDOING
            ):
                raise self._too_late()
            self.source.refresh_from_db()
            if in_background:
                self._owe()

    @roomy_cache()
    def carry_on(self, report: Report | None = None) -> None:
        """With a `report`, to the end. Otherwise for one stint, and then the rest is owed again."""
        source, until = self.source, None if report else time.monotonic() + STINT
        try:
            if source.state == State.RUNNING:
                write = self._unpack if source.format == Format.ARCHIVE else self._write
                if write(report, until) and self._rows.filter(state=State.RUNNING).update(
                    state=State.DONE
                ):
                    source.path.unlink(missing_ok=True)
        except Refusal as refusal:
            self._rows.filter(state=State.RUNNING).update(state=State.UNDOING, error=refusal.detail)
        if not self._rows.exists():  # its world has been deleted
            return
        source.refresh_from_db()
        if source.state == State.UNDOING:
            self._undo(until)
        if source.is_busy and until:
            with transaction.atomic():
                self._owe()

    def _write(self, report: Report | None, until: float | None) -> bool:
        source, visit = self.source, self._target()
        if visit is None:
            raise NotFound
        writer, reached = Writer(source, visit, self.plan), 0
        steps = list(writer.steps())
        source.total = sum(size for size, _write in steps)
        for number, (size, write) in enumerate([(0, writer.cast), *steps]):
            if (reached := reached + size) <= source.done and number:
                continue
            with transaction.atomic():
                if not self._rows.filter(state=State.RUNNING).update(total=source.total):
                    return False
                write()
                source.done = max(source.done, reached)
                source.save(update_fields=["done", "added"])
            if report:
                report(source.done, source.total)
            if until and time.monotonic() > until and number:
                return False
            time.sleep(BREATH if number < len(steps) else 0)
        return True

    def _unpack(self, report: Report | None, until: float | None) -> bool:
        source, total = self.source, sum(self.manuscript.rows.values())
        with source.path.open("rb") as file, transaction.atomic():
            if not self._rows.filter(state=State.RUNNING).update(state=State.RUNNING):
                return False
            packed, existing = Zip(file), self._target()
            if existing and self._is_copy(existing.world, unpacking.world_id_in(packed)):
                world = existing.world
                left = _("That world is here, and stays as it is. To restore it, use another name.")
                source.preview["notes"].append(left)
            else:
                slug = self._make_room(existing)
                step = (lambda done: report(done, total)) if report else (lambda done: None)
                world = unpacking.unpack(packed=packed, user=self.user, slug=slug, report=step)
                source.steps.create(kind="archive", ids=[str(unpacking.world_id_in(packed))])
                source.added = source.preview["counts"]
            source.simulation, source.done, source.total = world.main, total, total
            source.world, source.run = str(world.pk), world.main.slug
            source.state = State.DONE
            source.save()
        source.path.unlink()
        return True

    def _is_copy(self, world: World, original: object) -> bool:
        made = ImportStep.objects.filter(source__simulation__world=world, kind="archive")
        return world.pk == original or any(step.ids == [str(original)] for step in made)

    def _make_room(self, existing: Visit | None) -> str:
        if existing is None:
            return self._new_slug()
        if (
            existing.world.nodes.exists()
            or existing.simulation.atoms.exists()
            or not existing.is_owner
        ):
            detail = _("An archive makes a world of its own, and %s exists. Give it another name.")
            raise Conflict(detail % existing.world.slug, code="slug_taken", field="world")
        delete_world(world=existing.world)
        return existing.world.slug

    def _undo(self, until: float | None) -> None:
        source = self.source
        source.path.unlink(missing_ok=True)
        for _step in undoing.undo(source):
            if until and time.monotonic() > until:
                return
        source.state, source.added, source.done = (
            State.FAILED if source.error else State.UNDONE,
            {},
            0,
        )
        source.save(update_fields=["state", "added", "done"])

    def _apply(self, checked: dict[str, Any], *, is_new: bool = False) -> None:
        source, before = (
            self.source,
            (self.source.world, self.source.run, dict(self.source.choices)),
        )
        source.run = checked.pop(
            "simulation", Simulation.MAIN if "world" in checked else source.run
        )
        source.world = checked.pop("world", source.world)
        given = dict(checked)
        for name in checked.keys() & {"names", "scenes"}:
            checked[name] = source.choices.get(name, {}) | checked[name]
        source.choices = source.choices | checked
        rereading = any(
            source.choices.get(name) != before[2].get(name) for name in ("format", "hidden")
        )
        rereading |= source.format == Format.LOREBOOK and "names" in given
        if is_new or rereading or (source.world, source.run) != before[:2]:
            self.__dict__.pop("manuscript", None)
            visit, source.format = self._target(), self.manuscript.format
            home = None if self.manuscript.sessions or not visit else visit.simulation
            source.preview = preview_of(self.manuscript, home)
        if given.get("scenes") or given.get("narrator"):
            if source.format != Format.PROSE:
                raise Invalid(_("Only prose has scenes and a narrator to choose."), field="scenes")
            self.plan.require_known(given)

    def _target(self) -> Visit | None:
        """None while the world is yet to be made."""
        try:
            world = access.find_world(self.user, self.source.world)
        except NotFound:
            if self.source.world:
                self._new_slug()
            return None
        (visit := access.visit(self.user, world, self.source.run)).require(Role.EDITOR)
        return visit

    def _new_slug(self) -> str:
        slug, title = normal_slug(self.source.world), self.source.preview.get("title", "")
        if slug and not (re.fullmatch(PATTERN, slug) and len(slug) <= limits.SLUG):
            raise Invalid(validate_slug.message, field="world")
        return slug or free_slug(
            title, set(self.user.worlds.values_list("slug", flat=True)), fallback="world"
        )

    def _settle(self) -> Visit:
        source, visit = self.source, self._target()
        if source.format in (Format.CHATGPT, Format.CLAUDE):
            return assistant_of(self.user, "" if visit or not source.world else self._new_slug())[0]
        if visit:
            return visit
        title = one_line(source.preview["title"]) or self._new_slug()
        world = create_world(
            owner=self.user,
            slug=self._new_slug(),
            title=title,
            language=source.preview["language"],
            forgetting=False,
        )
        source.steps.create(kind="world")
        return access.visit(self.user, world)

    def in_hand(self) -> AbstractContextManager[None]:
        """While a command carries it on. If that is killed, a server or a worker finishes it."""
        return jobs.doing(current_app.tasks[TASK], self.source.pk, user=self.user)

    def _owe(self) -> None:
        jobs.owe(current_app.tasks[TASK], self.source.pk, user=self.user, at_once=True)

    @property
    def _rows(self) -> Any:
        return Import.objects.filter(pk=self.source.pk)

    def _require(self, state: str) -> None:
        if self.source.state != state:
            raise self._too_late()

    def _too_late(self) -> Conflict:
        return Conflict(_("This import has moved on. Look at it again."), code="moved_on")


def _drop_blind_exclusions(plan: Plan, visit: Visit | None) -> None:
    """Lore that is kept from someone who cannot be found might reach just that one."""
    known, manuscript = (
        by_name(Directory(visit.simulation).nodes.values()) if visit else {},
        plan.manuscript,
    )

    def is_blind(entry: Knowledge) -> bool:
        shut_out = (plan.target(name) for name in entry.holders or ())
        return entry.is_for_others and any(
            ("character", name_key(n)) not in known for n in shut_out
        )

    reason = _("Lore that is kept from someone whom this world lacks. Give them their name here")
    manuscript.skip(reason, sum(map(is_blind, manuscript.lore)))
    manuscript.lore = [entry for entry in manuscript.lore if not is_blind(entry)]


def _meet_the_known(manuscript: Manuscript, directory: Directory) -> None:
    """The world's own characters need no guessing."""
    found = (
        mention.thing for text in manuscript.texts() for mention in directory.names.mentions(text)
    )
    for node in dict.fromkeys(node for node in found if node.is_character):
        for name in [name for name in manuscript.figures if directory.names.lookup(name) == node]:
            del manuscript.figures[name]
        manuscript.figure(node.title).aliases = list(node.aliases)
