"""Stores an archive as a new world. Every reference must lead to a row of the archive itself."""

import base64
import json
import re
import uuid
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.models import Model, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from characters.models import Quest
from chats.models import Persona, Transcript
from chats.sync.backfill import index_chats
from claims.conflict_detection import rebuild_assertions
from core import limits
from core.batches import in_batches
from core.bulk_writes import insert_sql
from core.ids import ordered_id
from core.models import User
from memories.models.dispositions import TRAITS
from memories.services.analysis_backfill import enqueue_analysis
from memories.services.reading import enqueue_model_work
from stories.continuity.queue import enqueue_check
from stories.secrets.services import enqueue_search
from transfer import png
from transfer.archive import format as archive
from transfer.archive import version_1
from transfer.archive.tables import NAMES
from transfer.importers.files import Zip, json_in, mapping, portrait_in, storable
from transfer.manuscript import Unreadable
from worlds.directory import Directory
from worlds.models import Forkable, Simulation, Turn, World

AT_ONCE, BYTES_AT_ONCE = 2000, 2**21
Row = tuple[int, dict[str, Any]]  # A row comes with the number of its line.
LONGEST_ROW = 2 * limits.DOCUMENT_BYTES
FAULTS = (ValidationError, ValueError, TypeError, LookupError, AttributeError, OverflowError)
_ID = re.compile(r"[0-9a-f]{8}(-?)(?:[0-9a-f]{4}\1){3}[0-9a-f]{12}")


def world_id_in(packed: Zip) -> uuid.UUID:
    return next(iter(_Unpacker(packed).ids_in(World)), uuid.uuid4())


@transaction.atomic
def unpack(*, packed: Zip, user: User, slug: str, report: Callable[[int], None]) -> World:
    """Store the archive. It keeps its ids, unless one of them is taken here. Then all are new."""
    unpacker, done = _Unpacker(packed, user, slug), 0
    packed.require_within(map(unpacker.member_for, NAMES), limits.ARCHIVE_BYTES)
    counts = unpacker.counts
    if unknown := sorted(counts.keys() - set(NAMES.values())):
        detail = _("The archive has a table that is not known here: %s.")
        raise Unreadable(detail % unknown[0][:100])
    unpacker.choose_ids()
    try:
        for model in NAMES:
            stored = 0
            for size in unpacker.store(model):
                report(done + (stored := stored + size))
            if stored != counts.get(NAMES[model], 0):
                raise _miscounted(unpacker.member_for(model))
            done += stored
        world = unpacker.finish()
        if NAMES[Transcript] not in counts:
            index_chats(world.personas.all(), Turn, Transcript)
        for simulation in world.simulations.all() if unpacker.renewed else ():
            rebuild_assertions(Directory(simulation))
        return world
    except (IntegrityError, DataError):
        raise Unreadable(_("The rows of this archive contradict each other.")) from None


class _Unpacker:
    def __init__(self, packed: Zip, user: User | None = None, slug: str = "") -> None:
        self.packed, self.user, self.slug = packed, user, slug
        self.ids: dict[type[Model], dict[Any, Any]] = {}
        self.renewed: dict[uuid.UUID, uuid.UUID] = {}
        self.bytes_read = 0
        self.version: int = archive.manifest_of(packed).get("version", archive.VERSION)

    def member_for(self, model: type[Model]) -> str:
        return archive.member_for(model, self.version)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Return how many rows each table has, according to the manifest."""
        return archive.outline(self.packed).rows

    def ids_in(self, model: type[Model], column: str = "id") -> list[uuid.UUID]:
        found = []
        for line, row in self._rows(model):
            try:
                found += [uuid.UUID(row[column])] if column == "id" or row.get(column) else []
            except FAULTS:
                raise self._fault(model, column, line) from None
        return found

    def choose_ids(self) -> None:
        own = {m: self.ids_in(m) for m in NAMES if isinstance(m._meta.pk, models.UUIDField)}
        origins: dict[type[Model], list[uuid.UUID]] = {
            m: self.ids_in(m, "origin") for m in own if issubclass(m, Forkable)
        }
        if len(own[World]) != 1:
            raise Unreadable(_("An archive holds exactly one world."))
        if any(_is_taken(model, ids + origins.get(model, [])) for model, ids in own.items()):
            for ids in [*own.values(), *origins.values()]:
                old = sorted(set(ids) - self.renewed.keys())  # Sorting keeps ties in order.
                self.renewed |= zip(old, sorted(ordered_id() for _id in old), strict=True)
        self.ids = {m: {str(pk): self.renewed.get(pk, pk) for pk in ids} for m, ids in own.items()}
        if self.renewed:
            self._renew_quests()
        [self.world_id] = self.ids[World].values()

    def store(self, model: type[Model]) -> Iterator[int]:
        """Store one table in batches, and yield the size of each."""
        is_counted, numbers = archive.is_counted(model), []
        fields = [f for f in model._meta.concrete_fields if not (is_counted and f.primary_key)]
        rows, readers = self._rows(model), [(field, self._reader(field)) for field in fields]
        given = {field.name for field in archive.fields_of(model)}
        with connection.cursor() as cursor:
            while batch := self._batch_of(rows):
                values = [self._values(model, readers, given, each) for each in batch]
                cursor.executemany(insert_sql(model, fields), values)
                numbers += [str(row.get("id")) for _line, row in batch] if is_counted else []
                yield len(batch)
        if is_counted:
            new = archive.rows_of(World(pk=self.world_id), model).values_list("pk", flat=True)
            self.ids[model] = dict(zip(numbers, new, strict=True))

    def _batch_of(self, rows: Iterator[Row]) -> list[Row]:
        """Take the next rows. There are fewer if they are long, as each may be a whole card."""
        batch, start = [], self.bytes_read
        for row in islice(rows, AT_ONCE):
            batch.append(row)
            if self.bytes_read - start > BYTES_AT_ONCE:
                break
        return batch

    def finish(self) -> World:
        world = World.objects.get(pk=self.world_id)
        try:
            world.calendar.format(world.main.present)
        except (*FAULTS, ArithmeticError, StopIteration):
            detail = _("The archive has no main simulation, or no usable calendar.")
            raise Unreadable(detail) from None
        homes = Persona.objects.filter(user=self.user).exclude(assistant=None)
        if homes.exclude(world=world).exists():
            world.personas.update(assistant=None)
        for simulation in world.simulations.all():
            enqueue_analysis(simulation)
            enqueue_model_work(simulation, user=self.user)
            enqueue_check(simulation)
            if simulation.secrets.filter(searched_until=None).exists():
                enqueue_search(simulation)
        return world

    def _values(
        self, model: type[Model], readers: list[Any], given: set[str], numbered: Row
    ) -> list[Any]:
        line, row = numbered
        row = row | {"slug": self.slug} if model is World else row
        if unknown := row.keys() - given:
            raise self._fault(model, min(unknown)[:100], line)
        values = []
        for field, read in readers:
            try:
                # A field that an earlier version lacked has its default.
                value = row[field.name] if field.name in row else field.get_default()
                value = read(value) if row.get(field.name) is not None else value
                if (value is None and not field.null) or (field.name == "slug" and not value):
                    raise ValueError
                values.append(field.get_db_prep_save(value, connection))
            except FAULTS:
                raise self._fault(model, field.name, line) from None
        return values

    def _reader(self, field: Any) -> Callable[[Any], Any]:
        if field.related_model is User:
            return lambda value: self.user and self.user.pk
        if field.is_relation or field.primary_key:
            return lambda value: self.ids[field.related_model or field.model][str(value)]
        if isinstance(field, models.UUIDField):
            return lambda value: self.renewed.get(pk := uuid.UUID(value), pk)
        if isinstance(field, models.BinaryField):
            return _picture
        return lambda value: self._checked(field, value)

    def _checked(self, field: Any, given: Any) -> Any:
        if isinstance(field, models.JSONField):
            if not isinstance(given, type(field.get_default()) if field.has_default() else dict):
                raise TypeError
            if isinstance(given, list) and not all(_fits(field.name, item) for item in given):
                raise TypeError
            return json.loads(_ID.sub(self._renew, json.dumps(given))) if self.renewed else given
        value = field.to_python(given)
        if value not in field.empty_values:
            field.run_validators(value)
            if field.choices and value not in dict(field.flatchoices):
                raise ValueError
        if isinstance(field, models.DateTimeField) and timezone.is_naive(value):
            raise ValueError
        return value

    def _renew(self, found: re.Match[str]) -> str:
        new = self.renewed.get(old := uuid.UUID(found[0]), old)
        return str(new) if found[1] else new.hex

    def _renew_quests(self) -> None:
        """Give each quest the id that follows from its new simulation and its seed."""
        for _line, row in self._rows(Quest):
            if run := self.ids[Simulation].get(str(row.get("simulation"))):
                self.ids[Quest][row["id"]] = uuid.uuid5(run, str(row.get("seed")))

    def _rows(self, model: type[Model]) -> Iterator[Row]:
        if (name := self.member_for(model)) not in self.packed.sizes:
            return
        renamed = version_1.FIELDS.get(NAMES[model], {}) if self.version == 1 else {}
        with self.packed.open(name) as member:
            lines = iter(lambda: member.readline(LONGEST_ROW), b"")
            for line, written in enumerate(lines, start=1):
                if line > self.counts.get(NAMES[model], 0):
                    raise _miscounted(name)
                self.bytes_read += len(written)
                try:
                    row = json_in(written.decode(), line)
                except (Unreadable, UnicodeError):
                    raise Unreadable(_("%s is damaged.") % name, line) from None
                fields = mapping(storable(row)).items()
                yield line, {renamed.get(field, field): value for field, value in fields}

    def _fault(self, model: type[Model], name: str, line: int) -> Unreadable:
        detail = _("In %(table)s, “%(field)s” is missing, unknown or wrong.")
        return Unreadable(detail % {"table": self.member_for(model), "field": name}, line)


def _miscounted(member: str) -> Unreadable:
    return Unreadable(_("%s does not have the rows that it should.") % member)


def _fits(name: str, item: Any) -> bool:
    """Check an item of a JSON list. Every list holds texts, except a memory's trait marks."""
    if name == "marks":
        return item["trait"] in TRAITS and isinstance(item["cause"], str)
    return isinstance(item, str)


def _is_taken(model: type[Model], ids: list[uuid.UUID]) -> bool:
    for some in in_batches(ids, 400):
        kin = Q(origin__in=some) if issubclass(model, Forkable) else Q()
        if model._default_manager.filter(Q(pk__in=some) | kin).exists():
            return True
    return False


def _picture(written: str) -> bytes:
    """Decode a portrait. It is served unchanged, so it must really be a PNG."""
    if not (data := base64.b64decode(written)).startswith(png.SIGNATURE) or not portrait_in(data):
        raise ValueError
    return data
