"""`Idempotency-Key`: a request that is sent again gets its first answer, and writes nothing.

The record is stored in the transaction of the write, so no crash leaves one without the other.
"""

import json
from collections.abc import Callable
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.db import transaction
from django.utils.translation import gettext as _
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from core import idempotency, limits
from core.errors import Conflict, Invalid
from core.models import IdempotencyRecord, User

HEADER = "Idempotency-Key"


@transaction.atomic
def run_once(write: Callable[[], Response], *, user: User, key: str, identity: Any) -> Response:
    """Run the write, or replay its response. A repeat waits at the unique index for the first."""
    if not 0 < len(key) <= limits.IDEMPOTENCY_KEY:
        raise Invalid(_("Write from 1 to %d characters.") % limits.IDEMPOTENCY_KEY, field=HEADER)
    cipher = idempotency.cipher_for(user.pk, user.confined_to, key, identity)
    digest = idempotency.digest_for(user.pk, key)
    record, is_new = IdempotencyRecord.objects.get_or_create(digest=digest)
    if not is_new:
        return _replay(record, cipher)
    response = write()
    record.status = response.status_code
    record.sealed = cipher.encrypt(json.dumps(response.data, cls=JSONEncoder).encode())
    record.save()
    return response


def _replay(record: IdempotencyRecord, cipher: Fernet) -> Response:
    try:
        answer = json.loads(cipher.decrypt(bytes(record.sealed)))
    except InvalidToken:
        detail = _("This key was used for another request.")
        raise Conflict(detail, code="idempotency_key_reused", field=HEADER) from None
    return Response(answer, record.status, headers={"Idempotent-Replayed": "true"})
