"""Limits on the number of items in untrusted input.

A limit on bytes is not enough: the three bytes `[],` become a list that takes over sixty. So the
items are counted first, which is quick and takes little memory, and parsed only if they fit.
"""

import json
from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from django.utils.translation import gettext as _

from core import limits
from core.errors import TooLarge

_CHUNK = 2**18  # characters
_LINE_ENDS = "\n\v\f\x85\u2028\u2029"  # `str.splitlines` splits a decoded text at these.
_BRACKETS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # As signed bytes, these are +1 and -1.
_NO_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


class OverLimit(TooLarge):
    """The input holds too many items."""


class TooDeep(OverLimit):
    """The input nests its items too deeply."""


def require_at_most(count: int, limit: int, items: object) -> None:
    """Refuse a count above the limit. `items` says what was counted, such as "lines"."""
    if count > limit:
        detail = _("It holds too many %(items)s. The limit is %(limit)s.")
        raise OverLimit(detail % {"items": items, "limit": f"{limit:,}"})


def require_few_lines(text: str) -> None:
    require_at_most(sum(map(text.count, _LINE_ENDS)), limits.LINES, _("lines"))


def load_json(text: str, limit: int = limits.REQUEST_ITEMS, **options: Any) -> Any:
    """Do what `json.loads` does, unless the text holds more than `limit` keys and values."""
    require_small_json(text, limit)
    return json.loads(text, **options)


def require_small_json(text: str, limit: int = limits.REQUEST_ITEMS) -> None:
    """Check the size of JSON that is about to be parsed. It need not be valid."""
    if len(text) <= limit and text.count("[") + text.count("{") <= limits.JSON_DEPTH:
        return
    items = depth = 0
    for structure in _outside_strings(text):
        # Every key and value but the first follows one of these signs.
        items += sum(map(structure.count, b"[{,:"))
        steps = array("b", structure.translate(_BRACKETS, _NO_BRACKETS))
        require_json_within(items, limit, max(accumulate(steps, initial=depth)))
        depth += sum(steps)


def require_json_within(items: int, limit: int, depth: int) -> None:
    if depth > limits.JSON_DEPTH:
        raise TooDeep(_("The JSON is nested more than %d deep.") % limits.JSON_DEPTH)
    if items > limit:
        require_at_most(items, limit, _("JSON keys and values"))


def _outside_strings(text: str) -> Iterator[bytes]:
    """Yield the JSON piece by piece, without its strings."""
    is_in_string, backslash = False, b""
    for start in range(0, len(text), _CHUNK):
        chunk = backslash + text[start : start + _CHUNK].encode("ascii", "replace")
        chunk = chunk.replace(b"\\\\", b"").replace(b'\\"', b"")
        backslash = b"\\" * chunk.endswith(b"\\")  # It escapes the next chunk's first sign.
        pieces = chunk.split(b'"')
        yield b"".join(pieces[is_in_string::2])
        is_in_string ^= len(pieces) % 2 == 0
