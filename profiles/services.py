from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from core import removals
from core.database import truncate_wal_on_commit
from core.errors import Outdated
from core.models import User
from profiles import hours, schema
from profiles.models import Profile, tag_of
from profiles.schema import Content

ANY = "*"


@dataclass(frozen=True)
class Expectation:
    """The state that a writer expects to find, as `If-Match` and `If-None-Match` give it."""

    tags: Collection[str] | None = None
    nothing: bool = False


UNCONDITIONAL = Expectation()


def profiles_of(user: User) -> dict[str, Content | None]:
    stored = dict(user.profiles.values_list("kind", "content"))
    return {kind: stored.get(kind) for kind in Profile.Kind.values}


@transaction.atomic
def save_profile(
    *, user: User, kind: str, content: Any, expecting: Expectation = UNCONDITIONAL
) -> Content:
    """Replace a profile in full. A field that is left out gets its default."""
    _lock_and_check(user, kind, expecting)
    return _store(user, kind, content)


@transaction.atomic
def patch_profile(
    *, user: User, kind: str, patch: Any, expecting: Expectation = UNCONDITIONAL
) -> Content:
    """Apply a JSON merge patch: sections are merged, lists are replaced, and null resets."""
    current = _lock_and_check(user, kind, expecting) or schema.checked(kind, {})
    return _store(user, kind, _merged(current, patch))


@transaction.atomic
def delete_profile(*, user: User, kind: str, expecting: Expectation = UNCONDITIONAL) -> None:
    user.lock()
    if (rows := user.profiles.filter(kind=kind)).exists():
        _lock_and_check(user, kind, expecting)
        rows.delete()
        removals.record(removals.Kind.PROFILE, kind, owner=user)
        truncate_wal_on_commit()


def _lock_and_check(user: User, kind: str, expecting: Expectation) -> Content | None:
    user.lock()
    both = profiles_of(user)
    current = both[kind]
    # The tag of both profiles together is as good as that of this one.
    tags = {tag_of(both), *([ANY, tag_of(current)] if current else [])}
    is_other = expecting.tags is not None and tags.isdisjoint(expecting.tags)
    if is_other or (expecting.nothing and current):
        raise Outdated(_("This profile has changed since you read it. Read it again."))
    return current


def _store(user: User, kind: str, content: Any) -> Content:
    cleaned = schema.checked(kind, content)
    Profile.objects.update_or_create(user=user, kind=kind, defaults={"content": cleaned})
    return cleaned


def _merged(current: Any, patch: Any, name: str = "") -> Any:
    if not (isinstance(current, Mapping) and isinstance(patch, Mapping)):
        return patch
    if name == "available_hours":  # Its keys have many spellings.
        named = {day for key in patch for day in hours.read_days(key) or ()}
        kept = {day: times for day, times in current.items() if day not in named}
        # An unknown day stays in, to be refused by name.
        given = {k: v or "" for k, v in patch.items() if v is not None or not hours.read_days(k)}
        return kept | given
    merged = {**current, **{key: _merged(current.get(key), new, key) for key, new in patch.items()}}
    return {key: value for key, value in merged.items() if value is not None or key not in current}
