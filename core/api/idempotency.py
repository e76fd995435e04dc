"""`Idempotency-Key`: a request that is sent again gets its first answer, and writes nothing.

The receipt is stored in the transaction of the write, so no crash leaves one without the other.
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
def once(write: Callable[[], Response], *, user: User, key: str, asked: Any) -> Response:
    """A second request waits at the unique index until the first has ended."""
    if not 0 < len(key) <= limits.IDEMPOTENCY_KEY:
        raise Invalid(_("Write from 1 to %d characters.") % limits.IDEMPOTENCY_KEY, field=HEADER)
    seal = idempotency.seal_for(user.pk, user.confined_to, key, asked)
    receipt, is_new = IdempotencyRecord.objects.get_or_create(
        digest=idempotency.name_for(user.pk, key)
    )
    if not is_new:
        return _replay(receipt, seal)
    response = write()
    receipt.status = response.status_code
    receipt.sealed = seal.encrypt(json.dumps(response.data, cls=JSONEncoder).encode())
    receipt.save()
    return response


def _replay(receipt: IdempotencyRecord, seal: Fernet) -> Response:
    try:
        answer = json.loads(seal.decrypt(bytes(receipt.sealed)))
    except InvalidToken:
        detail = _("This key was used for another request.")
        raise Conflict(detail, code="idempotency_key_reused", field=HEADER) from None
    return Response(answer, receipt.status, headers={"Idempotent-Replayed": "true"})
