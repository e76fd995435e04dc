import hashlib
import secrets
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from core import removals
from core.database import write_unless_busy
from core.errors import Invalid, NotFound, validate
from core.models import ApiToken, User
from core.plain_sql import select

PREFIX = "wd_"
USE_RESOLUTION = timedelta(minutes=5)


class Issued(NamedTuple):
    token: ApiToken
    secret: str


def digest_of(secret: str) -> str:
    # The secrets are long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue_token(
    *,
    user: User,
    name: str,
    read_only: bool = False,
    world_id: UUID | None = None,
    expires_at: datetime | None = None,
) -> Issued:
    secret = PREFIX + secrets.token_urlsafe(32)
    token = ApiToken(
        user=user,
        name=name.strip(),
        prefix=secret[:8],
        digest=digest_of(secret),
        read_only=read_only,
        world_id=world_id,
        expires_at=expires_at,
    )
    if token.has_expired:
        raise Invalid(_("This is in the past."), field="expires_at")
    validate(token)
    token.save()
    return Issued(token, secret)


@transaction.atomic
def revoke_token(*, user: User, token_id: int) -> None:
    token = user.tokens.filter(pk=token_id)
    removals.record(removals.Kind.SECRET, *token.values_list("digest", flat=True), owner=None)
    deleted, _by_model = token.delete()
    if not deleted:
        raise NotFound


def authenticate_token(secret: str) -> ApiToken | None:
    tokens = select(ApiToken, "SELECT * FROM core_apitoken WHERE digest = %s", digest_of(secret))
    if not tokens or (token := tokens[0]).has_expired:
        return None
    if not (
        users := select(User, "SELECT * FROM core_user WHERE id = %s AND is_active", token.user_id)
    ):
        return None
    token.user = users[0]
    now = timezone.now()
    # Noting every use would turn each read into a write.
    if token.last_used_at is None or now - token.last_used_at > USE_RESOLUTION:
        write_unless_busy(lambda: ApiToken.objects.filter(pk=token.pk).update(last_used_at=now))
    token.user.confined_to = token.world_id
    return token
