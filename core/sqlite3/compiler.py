"""Compiles queries so that their size does not depend on the size of the data.

Stock SQLite binds at most 32,766 variables in a statement, and nests an expression at most 1,000
deep. Django exceeds both when it is given enough rows: in an `__in` filter, in a prefetch, and when
a deletion cascades. Every query passes through here, so no caller has to split its ids.
"""

import json
from typing import Any

from django.db.models.expressions import ColPairs  # type: ignore[attr-defined]
from django.db.models.fields.tuple_lookups import TupleIn  # type: ignore[import-untyped]
from django.db.models.lookups import In
from django.db.models.sql import compiler
from django.db.models.sql.where import WhereNode

from core.batches import in_batches

LONGEST_LIST = 100  # A list or a chain of conditions up to this length is left as it is.


class SQLCompiler(compiler.SQLCompiler):
    def compile(self, node: Any) -> Any:
        if isinstance(node, WhereNode) and len(node.children) > LONGEST_LIST:
            return self.compile(_grouped(node))
        if isinstance(node, In) and node.rhs_is_direct_value():
            node = _without_tuples(node)
            if len(node.rhs) > LONGEST_LIST and (packed := self._packed(node)):
                return packed
        return super().compile(node)

    def _packed(self, lookup: In) -> tuple[str, list[Any]] | None:
        """Bind the whole list as one JSON array, if it holds only texts and whole numbers."""
        slots, values = lookup.process_rhs(self, self.connection)
        is_plain = slots == f"({', '.join(['%s'] * len(values))})"
        if not (is_plain and all(isinstance(value, int | str) for value in values)):
            return None
        column, params = lookup.process_lhs(self, self.connection)
        sql = f"{column} IN (SELECT value FROM json_each(%s))"  # noqa: S608
        return sql, [*params, json.dumps(values, ensure_ascii=False)]


def _grouped(chain: WhereNode) -> WhereNode:
    """Put a chain's conditions in brackets, because SQLite nests a flat chain once for each."""
    groups = in_batches(chain.children, LONGEST_LIST)
    brackets = [WhereNode(list(group), chain.connector) for group in groups]
    return WhereNode(list(brackets), chain.connector, chain.negated)


def _without_tuples(lookup: In) -> In:
    """Turn a list of one-column tuples into a plain list.

    Django prefetches a foreign key with such tuples, and on SQLite writes one OR for each.
    """
    columns = lookup.lhs
    if isinstance(lookup, TupleIn) and isinstance(columns, ColPairs) and len(columns) == 1:
        return In(columns.get_cols()[0], [value for (value,) in lookup.rhs])
    return lookup


# Django looks each of these up by name.


class SQLInsertCompiler(compiler.SQLInsertCompiler, SQLCompiler):
    pass


class SQLDeleteCompiler(compiler.SQLDeleteCompiler, SQLCompiler):
    pass


class SQLUpdateCompiler(compiler.SQLUpdateCompiler, SQLCompiler):
    pass


class SQLAggregateCompiler(compiler.SQLAggregateCompiler, SQLCompiler):
    pass
