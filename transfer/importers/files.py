"""Turns bytes into text, JSON, pictures and the members of a ZIP, within the limits."""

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
from typing import IO, Any, cast

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from PIL import Image

from core import limits
from core.input_limits import load_json, require_at_most
from core.text.decoding import decode
from transfer.manuscript import Unreadable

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
    except UnicodeError:
        raise Unreadable(_("This file is damaged, or is no text in a known encoding.")) from None
    if found := _CONTROL.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise Unreadable(_("This is no text, nor any other kind of file that is known here."), line)
    return _COLOUR.sub("", text).replace("\ufeff", "").rstrip("\x1a")


def json_in(text: str, first_line: int = 1) -> Any:
    try:
        return load_json(text, limits.DOCUMENT_ITEMS, strict=False)
    except json.JSONDecodeError as error:
        is_cut = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
        broken = _("The JSON is not valid at column %d.") % error.colno
        detail = _("The JSON is cut off.") if is_cut else broken
        raise Unreadable(detail, first_line + error.lineno - 1) from None
    except ValueError:
        raise _too_deep(first_line) from None


def storable(value: Any, depth: int = 0) -> Any:
    """Make JSON fit for either database. It is changed in place, as a copy may be large."""
    if depth > limits.NESTING:
        raise _too_deep(None)
    if isinstance(value, dict):
        pairs = [(string(key), storable(each, depth + 1)) for key, each in value.items()]
        value.clear()
        value.update(pairs)
    elif isinstance(value, list):
        value[:] = [storable(each, depth + 1) for each in value]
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
    count = value.count(",") if isinstance(value, str) else len(items(value))
    require_at_most(count, limits.RECORDS, _("words in one list"))
    listed = value.split(",") if isinstance(value, str) else items(value)
    return [text for each in listed if (text := string(each).strip())]


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


class _PictureFile(io.BytesIO):
    """Counts reads, as Pillow keeps an object for each chunk or segment that it comes across."""

    READS_PER_PART = 4
    reads = 0

    def read(self, size: int | None = -1) -> bytes:
        self.reads += 1
        require_picture_parts(self.reads // self.READS_PER_PART)
        return super().read(size)


def require_picture_parts(count: int) -> None:
    if count > limits.PICTURE_PARTS:
        require_at_most(count, limits.PICTURE_PARTS, _("parts of a picture"))


def portrait_in(data: bytes) -> bytes | None:
    """Redraw a picture as a PNG without any metadata. Return None if it is not a picture."""
    written = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(_PictureFile(data), formats=["PNG", "JPEG", "WEBP", "GIF"])
            if picture.width * picture.height > limits.PIXELS:
                return None
            drawn = picture.convert("RGBA")
    except Exception:  # Each decoder has errors of its own.
        return None
    drawn.thumbnail(PORTRAIT)
    drawn.info.clear()
    drawn.save(written, "PNG")
    return written.getvalue()


class _ZipSource:
    """Checks a ZIP's directory as it is read, before `zipfile` builds an object for each member.

    The count that a ZIP states cannot be trusted, and `zipfile` does not go by it.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.is_in_directory = file, True

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)

    def read(self, size: int = -1) -> bytes:
        if not self.is_in_directory:
            return self.file.read(size)
        data = self.file.read(min(size, limits.ZIP_DIRECTORY_BYTES + 1))
        require_at_most(data.count(b"PK\x01\x02"), limits.ZIP_MEMBERS, _("files"))
        require_size(max(size, 0), limits.ZIP_DIRECTORY_BYTES)
        return data


class Zip:
    """Members are read in memory, and never written out under their own names."""

    def __init__(self, file: IO[bytes]) -> None:
        source = _ZipSource(file)
        with self._faults():
            self.zip = zipfile.ZipFile(cast(IO[bytes], source))
        source.is_in_directory = False
        self.sizes = {member.filename: member.file_size for member in self.zip.infolist()}

    def require_within(self, names: Iterable[str], limit: int) -> None:
        """Check the members' stated sizes. No member is unpacked beyond its stated size."""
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
