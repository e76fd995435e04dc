"""Writes many rows at once, a column at a time.

Django prepares each value of each row on its own, which takes several times as long as the write.
Here equal values are prepared once, and the rows of an entry's witnesses are nearly all equal.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import JSONField, Model
from django.utils import timezone

from core.batches import in_batches

Columns = dict[str, list[Any]]  # The keys are attribute names, such as `simulation_id`.


def columns_of(rows: Sequence[Model], names: Iterable[str]) -> Columns:
    return {name: list(map(attrgetter(name), rows)) for name in names}


def insert_sql(model: type[Model], fields: Sequence[Any], rows: int = 1) -> str:
    """Return an INSERT with slots, which saves the cost of making model objects."""
    quote = connection.ops.quote_name
    columns, slots = ", ".join(quote(f.column) for f in fields), ", ".join(["%s"] * len(fields))
    values = ", ".join([f"({slots})"] * rows)
    return f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES {values}"  # noqa: S608


def insert_columns(model: type[Model], columns: Columns) -> list[Any]:
    """Insert a row for each position in the columns, and return the new ids."""
    fields: list[Any] = list(map(model._meta.get_field, columns))
    key, ids = connection.ops.quote_name(str(model._meta.pk.column)), []
    rows: list[Any] = _prepared(model, columns)
    for batch in in_batches(rows, max(1, connection.ops.bulk_batch_size(fields, rows))):
        with connection.cursor() as cursor:
            sql = f"{insert_sql(model, fields, len(batch))} RETURNING {key}"
            cursor.execute(sql, list(chain.from_iterable(batch)))
            ids += [pk for (pk,) in cursor.fetchall()]
    return ids


def insert_like(model: type[Model], patterns: Sequence[Model], **own: list[Any]) -> list[Any]:
    """Insert a row like each pattern, apart from the `own` columns, and return the new ids."""
    names = [f.attname for f in model._meta.concrete_fields if f is not model._meta.auto_field]
    columns = columns_of(patterns, names) | _creation_times(model, len(patterns))
    return insert_columns(model, columns | own)


def insert_each(model: type[Model], rows: Sequence[Model]) -> None:
    """Do what `bulk_create` does. Whatever the rows refer to must have had its id when assigned."""
    own = _creation_times(model, len(rows))
    ids = insert_like(model, rows, **own)
    if model._meta.auto_field:
        own["pk"] = ids
    for name, values in own.items():
        for row, value in zip(rows, values, strict=True):
            setattr(row, name, value)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update_columns(model: type[Model], ids: list[Any], columns: Columns) -> None:
    """Give the row of each id its value from each column."""
    columns, quote = columns | {model._meta.pk.attname: ids}, connection.ops.quote_name
    fields: list[Any] = list(map(model._meta.get_field, columns))
    *changed, key = (f"{quote(field.column)} = %s" for field in fields)
    sql = f"UPDATE {quote(model._meta.db_table)} SET {', '.join(changed)} WHERE {key}"  # noqa: S608
    if ids:
        with connection.cursor() as cursor:
            cursor.executemany(sql, _prepared(model, columns))


def update_each(model: type[Model], rows: Sequence[Model], names: Sequence[str]) -> None:
    """Do what `bulk_update` does, but without its CASE expressions, which are slow to build."""
    fields: list[Any] = list(map(model._meta.get_field, names))
    columns = columns_of(rows, [field.attname for field in fields])
    update_columns(model, [row.pk for row in rows], columns)


def add_each(model: type[Model], name: str, pairs: Sequence[tuple[Model, Model]]) -> None:
    """Do what a many-to-many field's `add` does, for pairs that are not yet linked."""
    field: Any = model._meta.get_field(name)
    columns = {
        field.m2m_column_name(): [row.pk for row, _other in pairs],
        field.m2m_reverse_name(): [other.pk for _row, other in pairs],
    }
    insert_columns(field.remote_field.through, columns)


def set_each(model: type[Model], name: str, wanted: Mapping[Any, Iterable[Model]]) -> None:
    """Do what a many-to-many field's `set` does, for many rows, which are given by their ids."""
    field: Any = model._meta.get_field(name)
    link, own, other = field.remote_field.through, field.m2m_column_name(), field.m2m_reverse_name()
    pairs = dict.fromkeys((pk, row.pk) for pk, rows in wanted.items() for row in rows)
    links = link.objects.filter(**{f"{own}__in": list(wanted)}).values_list("pk", own, other)
    stored = {(owner, target): pk for pk, owner, target in links}
    link.objects.filter(pk__in=[pk for pair, pk in stored.items() if pair not in pairs]).delete()
    link.objects.bulk_create(link(**{own: a, other: b}) for a, b in pairs if (a, b) not in stored)


def _creation_times(model: type[Model], count: int) -> Columns:
    stamped = (f for f in model._meta.concrete_fields if getattr(f, "auto_now_add", False))
    return {field.attname: [timezone.now()] * count for field in stamped}


def _prepared(model: type[Model], columns: Columns) -> list[tuple[Any, ...]]:
    """Turn columns into rows of values as the database takes them."""
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up for each value.
    prepared = []
    for name, values in columns.items():
        field: Any = model._meta.get_field(name)
        keys = list(map(_json_key, values)) if isinstance(field, JSONField) else values
        distinct = dict(zip(keys, values, strict=True))
        ready = {key: field.get_db_prep_save(value, database) for key, value in distinct.items()}
        prepared.append(map(ready.__getitem__, keys))
    return list(zip(*prepared, strict=True))


def _json_key(value: object) -> object:
    """Lists and dictionaries cannot be hashed, so all but the empty ones go by their identity."""
    return id(value) if value else repr(value)
