"""Reads folders, the secret key and switches from the environment, for the settings."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured


def data_folder() -> Path:
    chosen = os.environ.get("WORLDREAM_DATA_DIR")
    folder = Path(chosen).expanduser() if chosen else platformdirs.user_data_path("worldream")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {folder} as the data folder ({error.strerror}). Set WORLDREAM_DATA_DIR."
        ) from error
    return folder.resolve()


def secret_key(folder: Path) -> str:
    """Return the installation's key, which is made on first use."""
    if key := os.environ.get("WORLDREAM_SECRET_KEY"):
        return key
    path = folder / "secret-key"
    if not path.exists():
        # Linking a finished file lets two processes start at once and agree on one key.
        with tempfile.TemporaryDirectory(dir=folder) as drafts:
            draft = Path(drafts, "key")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            try:
                with suppress(FileExistsError):
                    os.link(draft, path)
            except OSError:  # The file system has no hard links.
                draft.replace(path)
    return path.read_text().strip()


def switch(name: str) -> bool:
    return os.environ.get(name, "").strip().lower() in {"1", "true", "yes", "on"}


def listed(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def number(name: str, default: int, *, least: int = 0) -> int:
    given = os.environ.get(name, "").strip() or str(default)
    if not (given.isdecimal() and int(given) >= least):
        raise ImproperlyConfigured(f"{name} must be a whole number from {least}, not {given}.")
    return int(given)


def public_url() -> str:
    url = os.environ.get("WORLDREAM_URL", "").strip().rstrip("/").lower()
    if url and not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?", url):
        raise ImproperlyConfigured(
            "WORLDREAM_URL must be an address with no path, such as https://stories.example.org."
        )
    return url


def database(url: str) -> dict[str, Any]:
    with suppress(ValueError):
        found = dict(dj_database_url.parse(url, conn_health_checks=True))
        if str(found["ENGINE"]).endswith(("postgresql", "sqlite3")):
            return found
    raise ImproperlyConfigured(
        "DATABASE_URL must be like postgres://user:password@host/name, with signs percent-encoded."
    )
