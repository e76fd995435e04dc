"""Stores which model is used. Only the operator chooses, as the server calls any address given."""

from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from core import encryption, limits
from core.database import truncate_wal_on_commit
from core.errors import Conflict, Invalid, Unavailable, validate
from core.models import ModelCall, ModelServer


@dataclass(frozen=True)
class Connection:
    url: str
    model: str
    key: str = field(default="", repr=False)
    is_key_lost: bool = False  # The stored key was encrypted under another SECRET_KEY.
    context_tokens: int = limits.MODEL_CONTEXT  # A prompt and its reply must fit in these.

    @property
    def label(self) -> str:
        """Return the model's name as it is stored with all that the model makes."""
        return self.model[: limits.NAME] or "?"


def current() -> Connection | None:
    """Return the connection, if there is one. The environment outranks the settings page."""
    if settings.LLM_URL:
        given = (settings.LLM_URL, settings.LLM_MODEL, settings.LLM_KEY)
        return Connection(*given, context_tokens=settings.LLM_CONTEXT)
    if (row := ModelServer.objects.first()) is None:
        return None
    key = encryption.decrypt(row.key)
    return Connection(row.url, row.model, key or "", key is None, row.context_tokens)


def lost_key_advice() -> str:
    return _(
        "The model's key cannot be decrypted, because it was stored with another secret key. "
        "The administrator must enter the key again on the page “Language model”."
    )


def required() -> Connection:
    if (connection := current()) is None:
        detail = _(
            "No language model is connected. The administrator can connect one on the page "
            "“Language model”, or with WORLDREAM_LLM_URL and WORLDREAM_LLM_MODEL."
        )
        raise Unavailable(detail, code="no_model")
    return connection


def checked(
    *, url: str, model: str, key: str = "", context_tokens: int | None = None
) -> Connection:
    """Validate a connection. Without a key, the stored one is kept if the server is the same."""
    if settings.LLM_URL:
        raise Conflict(_("WORLDREAM_LLM_URL is set, and outranks this page."), code="set_elsewhere")
    url = url.rstrip("/").removesuffix("/chat/completions")
    if not is_address(url):
        detail = _("Give an address such as http://localhost:11434/v1, with no password in it.")
        raise Invalid(detail, field="url")
    if not is_key(key):
        raise Invalid(_("A key has only plain letters, digits and signs."), field="key")
    if len(key) > limits.STATEMENT:
        raise Invalid(_("Write from 1 to %d characters.") % limits.STATEMENT, field="key")
    validate(ModelServer(url=url, model=model))
    stored, size = current(), context_tokens or limits.MODEL_CONTEXT
    if key or stored is None or urlsplit(stored.url)[:2] != urlsplit(url)[:2]:
        return Connection(url, model, key, context_tokens=size)
    if stored.is_key_lost:
        raise Invalid(_("Enter the key again, or disconnect the model."), field="key")
    return Connection(url, model, stored.key, context_tokens=size)


def is_address(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = url.isprintable() and not any(sign in url for sign in " @?#")
        has_host = bool(parts.hostname)
        return is_plain and parts.scheme in ("http", "https") and has_host and parts.port != 0
    return False


def is_key(key: str) -> bool:
    """Return whether a header can carry the key. If not, the HTTP library would quote it."""
    return key.isascii() and key.isprintable() and key == key.strip()


@transaction.atomic
def connect(connection: Connection | None) -> None:
    ModelServer.objects.all().delete()
    ModelCall.objects.exclude(reason="").update(reason="")  # They were about the old connection.
    if connection:
        key = encryption.encrypt(connection.key)
        ModelServer.objects.create(
            pk=1,
            url=connection.url,
            model=connection.model,
            key=key,
            context_tokens=connection.context_tokens,
        )
    truncate_wal_on_commit()
