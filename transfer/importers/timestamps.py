"""Parses the send dates that chat programs write. A date without a zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from worlds.calendar import GREGORIAN
from worlds.date_formats import read_date

_AT = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?\d{1,3}ms)?")
_NUMBER = re.compile(r"\d{9,14}(?:\.\d+)?")
MILLISECONDS_FROM = 10**11  # In seconds, that would be the year 5138.
LATEST = 253_402_300_800


def parse_time(given: Any) -> int | None:
    if not isinstance(given, str | int | float) or len(text := str(given).strip()) > 60:
        return None
    if _NUMBER.fullmatch(text):
        number = float(text)
        seconds = int(number / 1000 if number >= MILLISECONDS_FROM else number)
        return seconds if seconds < LATEST else None
    if found := _AT.fullmatch(text):
        text = "{}-{:0>2}-{:0>2}T{:0>2}:{:0>2}:{:0>2}".format(*found.groups())
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    with suppress(ValueError):
        return read_date(text, GREGORIAN)
    return None
