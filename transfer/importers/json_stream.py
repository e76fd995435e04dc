"""Reads a JSON list that is too large to hold in memory, one element at a time."""

import codecs
from collections.abc import Iterator
from typing import IO, Any

import ijson

from core import limits
from core.input_limits import require_json_within
from transfer.importers.files import require_size

_DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class _MeteredFile:
    """Refuses to read on once one element has taken more bytes than a whole document may."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.size = file, 0

    def read(self, size: int) -> bytes:
        require_size(self.size, limits.DOCUMENT_BYTES)
        data = self.file.read(size)
        self.size += len(data)
        return data


def elements_in(file: IO[bytes], key: str) -> Iterator[Any]:
    """Yield the elements of the list that the file is, or that its object has under `key`.

    Each element has the limits of a whole document. `ijson.items` would build one of any size.
    """
    file.seek(len(codecs.BOM_UTF8) * (file.read(3) == codecs.BOM_UTF8))
    metered, builder = _MeteredFile(file), ijson.ObjectBuilder()
    items = depth = list_depth = 0
    is_wanted = True  # The next value is the one that holds the elements.
    for event, value in ijson.basic_parse(metered, use_float=True, buf_size=2**20):
        depth += _DEPTH_CHANGES.get(event, 0)
        items += 1
        if items > limits.DOCUMENT_ITEMS or depth > limits.JSON_DEPTH:  # This spares most calls.
            require_json_within(items, limits.DOCUMENT_ITEMS, depth)
        if not list_depth:
            list_depth = depth if is_wanted and event == "start_array" else 0
            is_wanted = (event, value, depth) == ("map_key", key, 1)
        elif depth < list_depth:
            list_depth = 0
        else:
            builder.event(event, value)
            if depth == list_depth:
                yield builder.value
                builder, items, metered.size = ijson.ObjectBuilder(), 0, 0
