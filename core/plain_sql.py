"""Runs the few queries that every recall needs.

Django takes ten times longer to write such a query than the database takes to answer it, so these
are written out. All other queries use the ORM.
"""

from typing import TypeVar
from uuid import UUID

from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def select(model: type[Row], sql: str, *values: object) -> list[Row]:
    """Return the rows of a query. Both databases accept a UUID as its hexadecimal digits."""
    given = [value.hex if isinstance(value, UUID) else value for value in values]
    return list(model._default_manager.raw(sql, given))


def slots(count: int) -> str:
    return ", ".join(["%s"] * count)


def columns(model: type[Model], *unused: str) -> str:
    """List a table's columns. The unused ones are fetched only if someone reads them after all."""
    table, fields = model._meta.db_table, model._meta.concrete_fields
    return ", ".join(f'{table}."{field.column}"' for field in fields if field.name not in unused)
