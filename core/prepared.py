"""Queries that are compiled once.

Django takes a millisecond or two to turn a queryset into SQL, ten times what the database then
takes to answer it. The few that every recall needs are written as usual, and kept compiled.
"""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.db import connections, models


class Slot(models.Expression):
    """Stands in a prepared query for a value that comes with each call."""

    def __init__(self, name: str, field: type[models.Field] = models.UUIDField) -> None:
        super().__init__(field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Prepared:
    def __init__(self, build: Callable[[], models.QuerySet[Any, Any]]) -> None:
        self.build = build

    def __call__(self, **values: Any) -> list[Any]:
        template, compiled, sql, params = self._compiled
        compiler, rows = copy.copy(compiled), template.all()
        compiler.connection = connection = connections[rows.db]  # this thread's
        filled = [
            p.output_field.get_db_prep_value(values[p.name], connection)
            if isinstance(p, Slot)
            else p
            for p in params
        ]
        compiler.as_sql = lambda: (sql, filled)
        rows.query.get_compiler = lambda *args, **kwargs: compiler
        return list(rows)

    @cached_property
    def _compiled(self) -> tuple[Any, Any, str, tuple[Any, ...]]:
        template = self.build()
        compiler = template.all().query.get_compiler(using=template.db)
        sql, params = compiler.as_sql()
        converters = compiler.get_converters([column[0] for column in compiler.select])
        compiler.get_converters = lambda expressions: converters
        return template, compiler, sql, params
