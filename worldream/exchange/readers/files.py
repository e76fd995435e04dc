"""From bytes to text, JSON, pictures and the members of a ZIP, within the limits."""

import io
import json
import lzma
import math
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from PIL import Image

from core import limits
from core.text.decoding import decode
from worldream.exchange.manuscript import Unreadable

PORTRAIT = (1024, 1024)
ZIP_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError, NotImplementedError, UnicodeError, OverflowError),
)
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def require_size(size: int, limit: int) -> None:
    if size > limit:
        sizes = {"size": filesizeformat(size), "limit": filesizeformat(limit)}
        raise Unreadable(_("It holds %(size)s, and the limit for its kind is %(limit)s.") % sizes)


def text_in(data: bytes) -> str:
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(_("The text is cut off or damaged here."), line) from None
    except UnicodeError:
        text = "\0"
    if found := _CONTROL.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise Unreadable(_("This is no text, nor any other kind of file that is known here."), line)
    return _COLOUR.sub("", text).replace("\ufeff", "").rstrip("\x1a")


def json_in(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        is_cut = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
        broken = _("The JSON is not valid at column %d.") % error.colno
        detail = _("The JSON is cut off.") if is_cut else broken
        raise Unreadable(detail, first_line + error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise _too_deep(first_line) from None


def storable(value: Any, depth: int = 0) -> Any:
    """JSON as either database takes it."""
    if depth > limits.NESTING:
        raise _too_deep(None)
    if isinstance(value, dict):
        return {string(key): storable(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list):
        return [storable(each, depth + 1) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return string(value) if isinstance(value, str) else value


def _too_deep(line: int | None) -> Unreadable:
    detail = _("The JSON is nested more than %d deep, or has an endless number.")
    return Unreadable(detail % limits.NESTING, line)


# Real files have null, or anything else, where their format asks for a text, a list or an object.


def string(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    return _UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else ""


def strings(value: Any) -> list[str]:
    listed = value.split(",") if isinstance(value, str) else items(value)
    return [text for each in listed if (text := string(each).strip())]


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def portrait_in(data: bytes) -> bytes | None:
    """Drawn anew as a PNG, so that nothing but the picture is kept. None if it is no picture."""
    written = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF"])
            if picture.width * picture.height > limits.PIXELS:
                return None
            drawn = picture.convert("RGBA")
    except Exception:  # each decoder has errors of its own
        return None
    drawn.thumbnail(PORTRAIT)
    drawn.info.clear()
    drawn.save(written, "PNG")
    return written.getvalue()


class Zip:
    """Members are read in memory, and never written out under their own names."""

    def __init__(self, file: IO[bytes]) -> None:
        with self._faults():
            self.zip = zipfile.ZipFile(file)
        self.sizes = {member.filename: member.file_size for member in self.zip.infolist()}
        if len(self.sizes) > limits.ZIP_MEMBERS:
            raise Unreadable(_("The ZIP holds more than %d files.") % limits.ZIP_MEMBERS)

    def require_within(self, names: Iterable[str], limit: int) -> None:
        """No member is unpacked beyond the size that it states."""
        require_size(sum(self.sizes.get(name, 0) for name in names), limit)

    def read(self, name: str) -> bytes:
        self.require_within([name], limits.DOCUMENT_BYTES)
        with self.open(name) as member:
            return member.read(self.sizes[name] + 1)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self.sizes:
            raise Unreadable(_("The ZIP lacks %s.") % name[: limits.NAME])
        described = self.zip.getinfo(name)
        if described.flag_bits & 1:
            raise Unreadable(_("The ZIP is locked with a password."))
        if described.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable(_("The ZIP is packed in an unusual way. Pack it again."))
        with self._faults():
            member = self.zip.open(name)
        try:
            with member:
                yield member
        except (zipfile.BadZipFile, zlib.error, EOFError):
            raise self._damaged() from None

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (*ZIP_FAULTS, ValueError):
            raise self._damaged() from None

    def _damaged(self) -> Unreadable:
        return Unreadable(_("The ZIP is cut off or damaged."))
