"""The errors that services raise. Pages, API, admin and commands each show them in their way."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _

from core import limits

if TYPE_CHECKING:
    from django.utils.functional import _StrOrPromise as Text


class Refusal(Exception):
    status = 400
    code = "refused"
    headers: Mapping[str, str] = {}

    def __init__(self, detail: "Text", *, code: str | None = None, field: str = "") -> None:
        super().__init__(detail)
        self.detail = str(detail)
        self.code = code or self.code
        self.fields = {field: [self.detail]} if field else {}


class Invalid(Refusal):
    code = "invalid"

    @classmethod
    def of(cls, fields: dict[str, list[str]]) -> "Invalid":
        refusal = cls(" ".join(text for texts in fields.values() for text in texts))
        refusal.fields = fields
        return refusal


class Forbidden(Refusal):
    status = 403
    code = "forbidden"


class NotFound(Refusal):
    status = 404
    code = "not_found"

    def __init__(self, detail: "Text | None" = None) -> None:
        super().__init__(detail or _("There is nothing here, or it is not shared with you."))


class Conflict(Refusal):
    status = 409
    code = "conflict"


class Outdated(Refusal):
    status = 412
    code = "precondition_failed"


class TooLarge(Refusal):
    status = 413
    code = "too_large"


class Throttled(Refusal):
    status = 429
    code = "throttled"

    def __init__(self, detail: "Text", seconds: int) -> None:
        super().__init__(detail)
        self.headers = {"Retry-After": str(seconds)}


class Unavailable(Refusal):
    """Something that the request needs is missing or failing, through no fault of the caller."""

    status = 503
    code = "unavailable"


class RequestTooLarge(TooLarge):
    def __init__(self, most_bytes: int) -> None:
        size = most_bytes // 2**20
        super().__init__(_("A request can be at most %(size)d MB.") % {"size": size})


class DiskFull(Refusal):
    status = 507
    code = "disk_full"

    def __init__(self) -> None:
        super().__init__(_("The disk is full. Try again once the administrator has made room."))


def validate(row: models.Model, *, exclude: Iterable[str] = ()) -> None:
    """Run a row's field validators. References are left to the service that resolved them."""
    references = [field.name for field in row._meta.fields if field.is_relation]
    try:
        row.clean_fields(exclude=[*references, *exclude])
    except ValidationError as error:
        raise Invalid.of(error.message_dict) from error


def require_text(text: str, field: str) -> None:
    if not text.strip() or len(text) > limits.TEXT:
        raise Invalid(_("Write from 1 to %d characters.") % limits.TEXT, field=field)


def require_words(words: Collection[str], field: str, *, length: int = limits.TAG) -> None:
    if len(words) > limits.WORDS_PER_LIST or not all(0 < len(word) <= length for word in words):
        bounds = {"count": limits.WORDS_PER_LIST, "length": length}
        detail = _("Give at most %(count)d, each of 1 to %(length)d characters.") % bounds
        raise Invalid(detail, field=field)


def require_editable(names: Iterable[str], editable: Set[str]) -> None:
    if unknown := set(names) - editable:
        raise Invalid(_("This cannot be changed."), field=min(unknown))


@contextmanager
def at_position(position: int | None) -> Iterator[None]:
    """Name the item of a batch that a refusal is about: `body` becomes `3.body`."""
    try:
        yield
    except Refusal as refusal:
        if position is not None:
            refusal.fields = {f"{position}.{key}": texts for key, texts in refusal.fields.items()}
        raise
