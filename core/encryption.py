"""Encrypts a stored secret with a key that is derived from SECRET_KEY."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

PREFIX = "encrypted:"


def encrypt(secret: str) -> str:
    """Return what to store for a secret. An empty one stays empty."""
    return secret and PREFIX + _cipher().encrypt(secret.encode()).decode()


def encrypt_if_plain(stored: str) -> str:
    """Encrypt a value that an earlier release stored, and leave an encrypted one as it is."""
    return stored if stored.startswith(PREFIX) else encrypt(stored)


def decrypt(stored: str) -> str | None:
    """Return the secret, or None if it was encrypted under another SECRET_KEY."""
    try:
        return stored and _cipher().decrypt(stored.removeprefix(PREFIX).encode()).decode()
    except InvalidToken:
        return None


def _cipher() -> Fernet:
    key = salted_hmac("core.encryption", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
