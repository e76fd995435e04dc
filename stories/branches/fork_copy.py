"""Copies a simulation's rows to another with new ids, in raw SQL because models are too slow."""

import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.db import connection, models
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from claims.models import Audit, Proposal
from core import progress
from core.batches import in_batches
from core.bulk_writes import insert_sql
from core.ids import ordered_id
from memories.models import Event, MemoryAtom, Remembrance, Transition
from stories.branches.tables import ID_SEEDS, ROWS_AFTER, TABLES, rows_in
from worlds.models import Forkable, Simulation, Turn

TRUNCATED_MODELS = (Turn, Event, Remembrance)  # Their later rows and dependents are left out.
MODELS_WITH_MEMORY_IDS = (Remembrance, Transition, Audit, Proposal)  # The ids are in JSON fields.
BATCH_SIZE = 2000

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MISSING = object()


class SimulationCopier:
    def __init__(self, source: Simulation, target: Simulation, last_turn: int) -> None:
        self.source, self.target, self.last_turn = source, target, last_turn
        simulation_ids = {_db_id(source.pk): _db_id(target.pk)}
        self.ids: dict[type[Model], dict[Any, Any]] = {Simulation: simulation_ids}
        self.referred_to = {f.related_model for model in TABLES for f in model._meta.fields}

    def copy(self) -> None:
        for done, model in enumerate(TABLES):
            progress.report(_("Copying the story so far"), done, len(TABLES))
            rows = rows_in(self.source, model).order_by("pk")
            if model in TRUNCATED_MODELS:
                rows = rows.filter(sequence__lte=self.last_turn)
            elif model in ROWS_AFTER:
                rows = rows.exclude(pk__in=ROWS_AFTER[model](self.source, self.last_turn))
            self._copy(model, rows)

    def _copy(self, model: type[Model], rows: QuerySet[Any]) -> None:
        is_auto_id = not isinstance(model._meta.pk, models.UUIDField)
        if not is_auto_id:
            self.ids[model] = self._new_ids(model, rows)
        fields = [f for f in model._meta.concrete_fields if not (is_auto_id and f.primary_key)]
        converters = [(n, convert) for n, f in enumerate(fields) if (convert := self._converter(f))]
        copied, left_out = [], []
        with connection.cursor() as cursor:
            for chunk in _raw(rows.values_list(*(f.attname for f in fields), models.F("pk"))):
                batch = []
                for row in chunk:
                    values = list(row[:-1])
                    for position, convert in converters:
                        values[position] = convert(values[position], row[-1])
                    if any(values[position] is _MISSING for position, _convert in converters):
                        left_out.append(row[-1])
                    else:
                        batch.append(values)
                        copied.append(row[-1])
                cursor.executemany(insert_sql(model, fields), batch)
        if not is_auto_id:
            for pk in left_out:
                del self.ids[model][pk]
        elif model in self.referred_to:
            new = rows_in(self.target, model).order_by("pk").values_list("pk", flat=True)
            self.ids[model] = dict(zip(copied, new, strict=True))

    def _new_ids(self, model: type[Model], rows: QuerySet[Any]) -> dict[Any, Any]:
        if model in ID_SEEDS:
            seeds = rows.values_list("pk", ID_SEEDS[model])
            return {_db_id(pk): _db_id(uuid.uuid5(self.target.pk, seed)) for pk, seed in seeds}
        old = [pk for chunk in _raw(rows.values_list("pk")) for (pk,) in chunk]
        new = sorted(_db_id(ordered_id()) for _pk in old)  # Ids break ties, so keep their order.
        return dict(zip(old, new, strict=True))

    def _converter(self, field: Any) -> Callable[[Any, Any], Any] | None:
        """Return a function from a column's value and its row's id to the value in the copy."""
        if field.primary_key:
            return lambda value, pk: self.ids[field.model][pk]
        if field.related_model in self.ids:
            ids = self.ids[field.related_model] | {None: None}
            otherwise = None if field.remote_field.on_delete is models.SET_NULL else _MISSING
            return lambda value, pk: ids.get(value, otherwise)
        if field.name == "origin" and issubclass(field.model, Forkable):
            return lambda value, pk: value or pk
        if isinstance(field, models.JSONField) and field.model in MODELS_WITH_MEMORY_IDS:
            return lambda raw, pk: _UUID.sub(self._memory_id, raw) if raw and "-" in raw else raw
        return None

    def _memory_id(self, found: re.Match[str]) -> str:
        copy = self.ids[MemoryAtom].get(_db_id(uuid.UUID(found[0])))
        return str(uuid.UUID(str(copy))) if copy else found[0]


def _db_id(pk: uuid.UUID) -> Any:
    return pk if connection.features.has_native_uuid_field else pk.hex


def _raw(rows: QuerySet[Any, Any]) -> Iterator[Sequence[Sequence[Any]]]:
    with connection.cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        return in_batches(cursor.fetchall(), BATCH_SIZE)
