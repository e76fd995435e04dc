"""Keys for the record that holds a response, in case the same request comes again.

The response is encrypted with the request itself, so it is no copy of a token or of erased text.
"""

import base64
import json
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from core.models import IdempotencyRecord

KEPT = timedelta(days=1)


def digest_for(*parts: Any) -> str:
    return _hmac("name", parts).hex()


def cipher_for(*parts: Any) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_hmac("seal", parts)))


def drop_old_records() -> None:
    IdempotencyRecord.objects.filter(created_at__lt=timezone.now() - KEPT).delete()


def _hmac(purpose: str, parts: Any) -> bytes:
    text = json.dumps(parts, sort_keys=True, default=str)
    return salted_hmac(f"receipt-{purpose}", text, algorithm="sha256").digest()
