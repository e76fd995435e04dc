"""`Idempotency-Key`: a request that is sent again gets its first answer, and writes nothing.

The receipt is stored in the transaction of the write, so no crash leaves one without the other.
It is encrypted with the request itself, so it is no copy of a token or of text that is erased.
"""

import base64
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from core import limits
from core.errors import Conflict, Invalid
from core.models import Receipt, User

HEADER = "Idempotency-Key"
KEPT = timedelta(days=1)


@transaction.atomic
def once(write: Callable[[], Response], *, user: User, key: str, asked: Any) -> Response:
    """A second request waits at the unique index until the first has ended."""
    if not 0 < len(key) <= limits.IDEMPOTENCY_KEY:
        raise Invalid(_("Write from 1 to %d characters.") % limits.IDEMPOTENCY_KEY, field=HEADER)
    seal = Fernet(base64.urlsafe_b64encode(_keyed("seal", user.pk, user.confined_to, key, asked)))
    receipt, is_new = Receipt.objects.get_or_create(digest=_keyed("name", user.pk, key).hex())
    if not is_new:
        return _replay(receipt, seal)
    response = write()
    receipt.status = response.status_code
    receipt.sealed = seal.encrypt(json.dumps(response.data, cls=JSONEncoder).encode())
    receipt.save()
    return response


def drop_old_receipts() -> None:
    Receipt.objects.filter(created_at__lt=timezone.now() - KEPT).delete()


def _replay(receipt: Receipt, seal: Fernet) -> Response:
    try:
        answer = json.loads(seal.decrypt(bytes(receipt.sealed)))
    except InvalidToken:
        detail = _("This key was used for another request.")
        raise Conflict(detail, code="idempotency_key_reused", field=HEADER) from None
    return Response(answer, receipt.status, headers={"Idempotent-Replayed": "true"})


def _keyed(purpose: str, *parts: Any) -> bytes:
    text = json.dumps(parts, sort_keys=True, default=str)
    return salted_hmac(f"receipt-{purpose}", text, algorithm="sha256").digest()
