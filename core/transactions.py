"""Keeps writers from acting on rows that changed while they waited.

Every write takes its lock first, and then reads the rows that it will change. The locks are always
taken in one order: a world's simulations, and then a user.
"""

from typing import TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model

from core.errors import NotFound

Row = TypeVar("Row", bound=Model)


def reload(row: Row, *fields: str) -> Row:
    """Read a row, or some of its fields, again. Raise `NotFound` if it was deleted meanwhile."""
    try:
        row.refresh_from_db(fields=fields or None)
    except ObjectDoesNotExist as error:
        raise NotFound from error
    return row
