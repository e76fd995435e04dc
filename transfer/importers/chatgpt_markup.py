"""Replaces the markers in ChatGPT's replies with the words that its page shows for them."""

import re
from contextlib import suppress

from core.input_limits import OverLimit
from transfer.importers.files import items, json_in, mapping, string
from transfer.manuscript import Unreadable

_MARKER = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_LEFT_OVER = re.compile("[\ue200-\ue206]| ?【[\\d:]{1,20}†[^【】]{0,300}】")
LINKS = {"url", "link", "link_title", "video"}


def without_markers(text: str) -> str:
    """Keep the names of people, things and links. Drop citations, pictures and other widgets."""

    def shown(found: re.Match[str]) -> str:
        words = _words(*found[2].split("\ue202")[:2])
        return found[1] + words if words else ""

    return _LEFT_OVER.sub("", _MARKER.sub(shown, text))


def _words(kind: str, argument: str = "") -> str:
    if kind in LINKS:
        return argument
    if kind.endswith("entity") or kind == "product":
        with suppress(Unreadable, OverLimit):
            data = json_in(argument)
            # A list holds a category or an id, and then the name.
            names = items(data)[:2] or [mapping(data).get("name")]
            return string(names[-1])
    return ""
