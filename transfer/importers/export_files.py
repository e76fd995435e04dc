"""Finds the conversations in the ZIP of an assistant's export, which may hold further ZIPs."""

import io
import re
import shutil
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from core import limits
from core.input_limits import require_at_most
from transfer.importers import assistant_exports
from transfer.importers.files import Zip, items, json_in, mapping, require_size, text_in
from transfer.manuscript import Manuscript

_PART = re.compile(r"(?:.*/)?conversations(?:[-_]\d+)?\.json", re.IGNORECASE)
_INNER = re.compile(r"(?!__MACOSX/).*\.zip", re.IGNORECASE)


def parts_in(packed: Zip) -> list[str]:
    return sorted(filter(_PART.fullmatch, packed.sizes))


def inner_zips(packed: Zip) -> list[str]:
    """Return the ZIPs that may hold conversations. Those with attachments stay closed."""
    names = sorted(filter(_INNER.fullmatch, packed.sizes))
    return [name for name in names if "conversations" in name.lower()] or names


def is_manifest(data: Any) -> bool:
    """Tell whether this JSON only lists the files of an export."""
    listed = mapping(data).get("data_files") or mapping(data).get("export_files")
    return any(map(mapping, items(listed)))


def read(packed: Zip) -> Manuscript:
    export = _Export()
    inner = [] if parts_in(packed) else inner_zips(packed)
    packed.require_within(inner, limits.UPLOAD_BYTES)
    with closing(_opened(packed, inner)) as opened:
        manuscript = assistant_exports.read(export.conversations(chain([packed], opened)))
    reason = _("Other files of the export, such as pictures and contact details")
    manuscript.skip(reason, export.files - export.parts - len(inner))
    return manuscript


def _opened(packed: Zip, names: list[str]) -> Generator[Zip, None, None]:
    """Unpack each inner ZIP in turn, because seeking in a packed one reads it from its start."""
    for name in names:
        with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
            with packed.open(name) as member:
                shutil.copyfileobj(member, file)
            yield Zip(file)


class _Export:
    """Applies the limits to all ZIPs of an export together."""

    def __init__(self) -> None:
        self.size = self.files = self.parts = 0

    def conversations(self, zips: Iterable[Zip]) -> Iterator[Any]:
        for packed in zips:
            names = parts_in(packed)
            self.size += sum(packed.sizes[name] for name in names)
            self.files += sum(not name.endswith("/") for name in packed.sizes)
            self.parts += len(names)
            require_size(self.size, limits.UPLOAD_BYTES)
            require_at_most(self.files, limits.ZIP_MEMBERS, _("files"))
            for name in names:
                yield from _conversations_in(packed, name)


def _conversations_in(packed: Zip, name: str) -> Iterator[Any]:
    if packed.sizes[name] > limits.DOCUMENT_BYTES:
        with packed.open(name) as member:
            yield from assistant_exports.streamed(member)
    elif assistant_exports.needs_streaming(text := text_in(packed.read(name))):
        yield from assistant_exports.streamed(io.BytesIO(text.encode()))
    else:
        yield from assistant_exports.conversations_in(json_in(text)) or ()
