"""Finds the rows that refer to a model through its foreign keys, so that no table is missed."""

from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import ForeignKey, ManyToOneRel, Model, QuerySet


def references_to(model: type[Model]) -> dict[str, "ForeignKey[Any, Any]"]:
    """Return every foreign key to a model, link tables too, by a label like `worlds.Turn.place`."""
    relations = model._meta.get_fields(include_hidden=True)
    fields = (each.field for each in relations if isinstance(each, ManyToOneRel))
    return {f"{field.model._meta.label}.{field.name}": field for field in fields}


def rows_referring(field: "ForeignKey[Any, Any]", *targets: object) -> QuerySet[Any]:
    return field.model._base_manager.filter(**{f"{field.name}__in": targets})


def fold_rows(model: type[Model], into: Mapping[Any, Any], *, skip: Container[str] = ()) -> None:
    """Delete rows, after pointing what refers to each at its twin. Both are given by id.

    A row that would then exist twice is deleted too, as are the rows of the labels in `skip`.
    """
    for label, field in references_to(model).items():
        rows = rows_referring(field, *into)
        for pk, old in [] if label in skip else list(rows.values_list("pk", field.name)):
            with suppress(IntegrityError), transaction.atomic():
                field.model._base_manager.filter(pk=pk).update(**{field.name: into[old]})
    model._base_manager.filter(pk__in=list(into)).delete()
