"""Facts that are offered for a profile. None enters it until the user accepts."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from analysis.text.sentences import one_line
from analysis.text.words import digest, normal_form
from core import limits, removals
from core.database import truncate_wal_on_commit
from core.errors import NotFound
from core.models import User
from profiles import schema, services
from profiles.models import Suggestion
from profiles.schema import Content

MOST_WAITING = 100
FIELDS = {
    name: kind
    for kind in schema.SCHEMAS
    for _section, name, field in schema.leaves(kind)
    if isinstance(field, schema.OptionalText | schema.Texts)
    and not isinstance(field, schema.TimeZone)
}


class Offer(NamedTuple):
    field: str
    value: str
    quote: str = ""


def waiting(user: User) -> QuerySet[Suggestion]:
    return user.suggestions.exclude(value="")


@transaction.atomic
def offer(*, user: User, offers: Iterable[Offer], origin: str, by: str) -> None:
    """Store suggestions, except those that the profile has or the user has decided on."""
    user.lock()
    known = {name: value for kind in schema.SCHEMAS for name, value in _flat(user, kind).items()}
    source = {"origin": origin, "made_by": by}
    room = MOST_WAITING - waiting(user).count()
    for field, text, quote in offers:
        value = one_line(text)
        if field not in FIELDS or not 0 < len(value) <= limits.STATEMENT or room <= 0:
            continue
        held = known[field] if isinstance(known[field], list) else [known[field] or ""]
        if normal_form(value) not in map(normal_form, held):
            _row, is_new = user.suggestions.get_or_create(
                digest=digest(field, normal_form(value)),
                defaults={"field": field, "value": value, "quote": quote, **source},
            )
            room -= is_new


@transaction.atomic
def decide(*, user: User, suggestion_id: int, accept: bool) -> None:
    """Accept or reject a suggestion. Accepting adds to a list, or replaces a single value."""
    user.lock()
    if (suggestion := waiting(user).filter(pk=suggestion_id).first()) is None:
        raise NotFound
    if accept:
        name, value = suggestion.field, suggestion.value
        flat = _flat(user, kind := FIELDS[name])
        is_list = isinstance(flat[name], list)
        flat[name] = [*dict.fromkeys([*flat[name], value])] if is_list else value
        services.save_profile(user=user, kind=kind, content=schema.nested(kind, flat))
    else:
        removals.record(removals.Kind.SUGGESTION, suggestion.digest, owner=user)
    user.suggestions.filter(pk=suggestion_id).update(value="", quote="")
    truncate_wal_on_commit()


def withdraw(*, user: User, origin: str) -> None:
    waiting(user).filter(origin=origin).delete()


def _flat(user: User, kind: str) -> Content:
    return schema.flattened(kind, services.profiles_of(user)[kind])
