"""Records what is removed for good. `worldream.operations.removals` applies it after a restore."""

from datetime import UTC, datetime

from analysis.text.words import digest
from core.models import Removal, User

Kind = Removal.Kind


def record(kind: Kind, *keys: object, owner: User | None, **options: bool) -> None:
    """Record one removal for each key. Call it in the transaction that removes them."""
    account = fingerprint(owner.pk, owner.date_joined) if owner else ""
    Removal.objects.bulk_create(
        Removal(kind=kind, account=account, key=str(key), options=options) for key in keys
    )


def fingerprint(user_id: int, date_joined: datetime) -> str:
    """Identify an account across installations, in which its id and its name may recur."""
    return digest(user_id, date_joined.astimezone(UTC).isoformat())


def accounts_by_fingerprint() -> dict[str, User]:
    """Return every account under each fingerprint that it may have been recorded with.

    Saving an account in the first release's admin dropped the microseconds of its date.
    """
    return {
        fingerprint(user.pk, joined): user
        for user in User.objects.all()
        for joined in (user.date_joined, user.date_joined.replace(microsecond=0))
    }
