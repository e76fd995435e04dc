from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import Model

BULK_CACHE_KILOBYTES = 128 * 1024


def truncate_wal_on_commit() -> None:
    """Once this commits, empty SQLite's log, which would go on holding what was deleted."""
    transaction.on_commit(_empty_write_ahead_log, robust=True)


def _empty_write_ahead_log() -> None:
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def large_page_cache() -> Iterator[None]:
    """Enlarge SQLite's page cache for a bulk write, which touches much of each index."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA cache_size").fetchone()
        cursor.execute(f"PRAGMA cache_size=-{BULK_CACHE_KILOBYTES}")
        try:
            yield
        finally:
            if not connection.needs_rollback:
                cursor.execute(f"PRAGMA cache_size={usual}")


def release_connection() -> None:
    """Before a long wait, give the pool's connection back. The next query takes another."""
    if getattr(connection, "pool", None) and not connection.in_atomic_block:
        connection.close()


def insert_sql(model: type[Model], fields: Sequence[Any]) -> str:
    """Return an INSERT for `executemany`, which saves the cost of making model objects."""
    quote = connection.ops.quote_name
    columns, slots = ", ".join(quote(f.column) for f in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({slots})"  # noqa: S608


def update_each(model: type[Model], rows: Sequence[Model], names: Sequence[str]) -> None:
    """Do what `bulk_update` does, but without its CASE expressions, which are slow to build."""
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up for each value.
    fields: list[Any] = [*map(model._meta.get_field, names), model._meta.pk]
    *columns, key = (f"{database.ops.quote_name(field.column)} = %s" for field in fields)
    table = database.ops.quote_name(model._meta.db_table)
    values = [
        [f.get_db_prep_save(getattr(row, f.attname), database) for f in fields] for row in rows
    ]
    if values:
        with database.cursor() as cursor:
            cursor.executemany(f"UPDATE {table} SET {', '.join(columns)} WHERE {key}", values)  # noqa: S608


def set_each(model: type[Model], name: str, wanted: Mapping[Any, Iterable[Model]]) -> None:
    """Do what a many-to-many field's `set` does, for many rows, which are given by their ids."""
    field: Any = model._meta.get_field(name)
    link, own, other = field.remote_field.through, field.m2m_column_name(), field.m2m_reverse_name()
    pairs = dict.fromkeys((pk, row.pk) for pk, rows in wanted.items() for row in rows)
    links = link.objects.filter(**{f"{own}__in": list(wanted)}).values_list("pk", own, other)
    stored = {(owner, target): pk for pk, owner, target in links}
    link.objects.filter(pk__in=[pk for pair, pk in stored.items() if pair not in pairs]).delete()
    link.objects.bulk_create(link(**{own: a, other: b}) for a, b in pairs if (a, b) not in stored)
