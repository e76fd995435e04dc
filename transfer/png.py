"""Reads and writes the text chunks of a PNG, which hold character cards."""

import struct
import zlib
from collections.abc import Iterator, Mapping

from django.utils.translation import gettext as _

from transfer.importers.files import require_picture_parts
from transfer.manuscript import Unreadable

SIGNATURE = b"\x89PNG\r\n\x1a\n"
END = 12  # The last chunk has this many bytes.


def texts_in(data: bytes) -> dict[str, bytes]:
    """Return the text chunks by their keywords in lower case."""
    pairs = (body.partition(b"\0") for kind, body in _chunks(data) if kind == b"tEXt")
    return {keyword.decode("latin-1").lower(): text for keyword, _zero, text in pairs}


def with_texts(picture: bytes, texts: Mapping[str, bytes]) -> bytes:
    """Add text chunks to a picture that has none yet."""
    bodies = (b"tEXt" + keyword.encode() + b"\0" + text for keyword, text in texts.items())
    chunks = (struct.pack(">I", len(b) - 4) + b + struct.pack(">I", zlib.crc32(b)) for b in bodies)
    return picture[:-END] + b"".join(chunks) + picture[-END:]


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    position, count = len(SIGNATURE), 0
    while (end := position + END + int.from_bytes(data[position : position + 4])) <= len(data):
        require_picture_parts(count := count + 1)
        kind = data[position + 4 : position + 8]
        if kind == b"IEND":
            return
        checksum = int.from_bytes(data[end - 4 : end])
        if kind == b"tEXt" and zlib.crc32(data[position + 4 : end - 4]) != checksum:
            break
        yield kind, data[position + 8 : end - 4]
        position = end
    raise Unreadable(_("The PNG is cut off or damaged."))
