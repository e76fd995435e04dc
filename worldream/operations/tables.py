"""Copies every table between two databases of the same schema, each SQLite or PostgreSQL."""

from itertools import islice

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

from core.bulk_writes import insert_sql

BATCH_SIZE = 2000


def lock_tables(database: BaseDatabaseWrapper) -> None:
    """Keep others out until the transaction ends. On SQLite, beginning it has done that."""
    if database.vendor == "postgresql":
        tables = database.introspection.django_table_names()
        with database.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {', '.join(map(database.ops.quote_name, sorted(tables)))}")


def replace_rows(
    *, source: BaseDatabaseWrapper, target: BaseDatabaseWrapper, registry: Apps = apps
) -> None:
    """Replace the target's rows. The caller holds a transaction, whose end checks references."""
    models = [m for m in registry.get_models(include_auto_created=True) if not m._meta.proxy]
    tables = [model._meta.db_table for model in models]
    # The counters are not reset: caches in running processes count on an id never coming twice.
    target.ops.execute_sql_flush(target.ops.sql_flush(no_style(), tables))
    for model in models:
        _copy(model, source, target)
        if target.vendor == "postgresql" and model._meta.auto_field:
            _advance_sequence(model, target)


def _copy(model: type[Model], source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    fields = model._meta.concrete_fields
    table = model._base_manager.using(source.alias).order_by()
    rows = table.values_list(*(field.attname for field in fields)).iterator(BATCH_SIZE)
    with target.cursor() as cursor:
        while batch := list(islice(rows, BATCH_SIZE)):
            stored = [
                [f.get_db_prep_save(value, target) for f, value in zip(fields, row, strict=True)]
                for row in batch
            ]
            cursor.executemany(insert_sql(model, fields), stored)


def _advance_sequence(model: type[Model], target: BaseDatabaseWrapper) -> None:
    highest = model._base_manager.using(target.alias).order_by("-pk").values_list("pk", flat=True)
    with target.cursor() as cursor:
        cursor.execute(
            "SELECT setval(s, GREATEST(nextval(s), %s)) FROM pg_get_serial_sequence(%s, %s) s",
            [highest.first(), model._meta.db_table, model._meta.pk.column],
        )
