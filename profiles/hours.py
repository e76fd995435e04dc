"""Parses days of the week and working hours, in the spellings that people use."""

import re
from typing import NamedTuple

from analysis.text.language import plain

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
OFF = "off"
WHOLE_DAY = 24 * 60
NOON = 12 * 60
DAWN = 5 * 60  # An ambiguous hour before this is read as the afternoon.
LATE_EVENING = 21 * 60  # An ambiguous hour is read as later only if its morning is taken.

_GERMAN_DAYS = ("montag", "dienstag", "mittwoch", "donnerstag", "freitag", "samstag", "sonntag")
_DAY_GROUPS = {
    "weekdays weekday workdays werktags wochentags 工作日": DAYS[:5],
    "weekend weekends wochenende 周末": DAYS[5:],
    "daily everyday täglich 每天": DAYS,
}
_NOT_WORKING = {"", "-", "off", "closed", "none", "unavailable", "frei", "geschlossen", "休息"}
_ALL_DAY = {"all day", "24h", "ganztags", "ganztägig", "全天"}
_TO = re.compile(r" ?(?:[-‐–—−~]+|\b(?:to|until|till|bis)\b|到|至) ?")
_AND = re.compile(r" ?(?:[,;&/、+]|\b(?:and|und)\b|和) ?")
_TIME = re.compile(
    r"(?:from |von )?(?P<part>凌晨|早上|上午|中午|下午|晚上)?(?P<hour>[0-9]{1,2})"
    r"(?:[:.h点时]?(?P<minute>[0-9]{2})(?::00|分)?|[h点时](?P<half>半)?)?"
    r" ?(?:(?P<meridiem>[ap])\.?m?\.?|uhr|h)?"
)


class _Time(NamedTuple):
    minutes: int
    is_ambiguous: bool  # A bare "5" could be in the morning or in the afternoon.


def read_days(text: str) -> tuple[str, ...] | None:
    """Parse a day, a range such as Mon-Fri, a list, or a word such as "weekend"."""
    days: list[str] = []
    for part in _AND.split(plain(text).strip()):
        if group := next((d for names, d in _DAY_GROUPS.items() if part in names.split()), None):
            days += group
            continue
        ends = [number for end in _TO.split(part) if (number := _day_number(end)) is not None]
        if len(ends) != len(_TO.split(part)) or len(ends) > 2:
            return None
        days += (DAYS[(ends[0] + step) % 7] for step in range((ends[-1] - ends[0]) % 7 + 1))
    return tuple(dict.fromkeys(days))


def read_hours(text: str) -> str | None:
    """Return the hours as `09:00-18:00`, with commas between several ranges, or as `off`."""
    wording = " ".join(plain(text).split())
    if wording in _NOT_WORKING:
        return OFF
    if wording in _ALL_DAY:
        return "00:00-24:00"
    has_24_hours = any(int(found["hour"]) > 12 for found in _TIME.finditer(wording))
    ranges: list[tuple[int, int]] = []
    for part in _AND.split(wording):
        # Whoever writes 14 or 18 means the morning by 10, wherever in the list it stands.
        if (span := _parse_range(part, [] if has_24_hours else ranges)) is None:
            return None
        ranges.append(span)
    return ",".join("-".join(f"{t // 60:02}:{t % 60:02}" for t in each) for each in ranges)


def spans(hours: str) -> list[tuple[int, int]]:
    """Return stored hours as ranges of minutes. A range that runs overnight is split in two."""
    found = []
    for span in re.findall(r"(\d\d):(\d\d)-(\d\d):(\d\d)", hours):
        start, end = (60 * int(span[n]) + int(span[n + 1]) for n in (0, 2))
        found += [(start, end)] if start < end else [(start, WHOLE_DAY), (0, end)]
    return found


def _day_number(word: str) -> int | None:
    if chinese := re.fullmatch("(?:周|星期|礼拜)([一二三四五六日天])", word):
        return min(6, "一二三四五六日天".index(chinese[1]))
    word = word.removesuffix(".").replace("sonnabend", "samstag")
    for number, name in enumerate(DAYS + _GERMAN_DAYS):
        if len(word) > 1 and f"{name}s".startswith(word):
            return number % 7
    return None


def _parse_range(text: str, earlier: list[tuple[int, int]]) -> tuple[int, int] | None:
    ends = _TO.split(text)
    if len(ends) != 2 or not (first := _parse_time(ends[0])) or not (last := _parse_time(ends[1])):
        return None
    start, end = first.minutes, last.minutes
    if first.is_ambiguous and last.is_ambiguous and _is_after_noon(start, end, earlier):
        start = start % NOON + NOON
    if first.is_ambiguous and not last.is_ambiguous and _has_meridiem(ends[1]):
        # It takes whichever half of the day makes the shorter range: 1-5pm, 9-6pm, 10-2am.
        start = min((start % NOON, start % NOON + NOON), key=lambda s: (end - s - 1) % WHOLE_DAY)
    elif last.is_ambiguous and (first.is_ambiguous or start < NOON or _has_meridiem(ends[0])):
        end = min((end % NOON, end % NOON + NOON), key=lambda e: (e - start - 1) % WHOLE_DAY)
    start, end = start % WHOLE_DAY, end or WHOLE_DAY
    return None if start == end else (start, end)


def _is_after_noon(start: int, end: int, earlier: list[tuple[int, int]]) -> bool:
    """Tell whether ambiguous hours such as 1-5 or 6-8 mean the second half of the day."""
    if start < min(end, DAWN):
        return True
    if not earlier or not start < earlier[-1][1] <= start + NOON:
        return False
    # It follows a later range. Either it goes on from there, or the list is out of order.
    morning_end = end if end > start else end + NOON
    is_morning_taken = any(begins < morning_end and start < ends for begins, ends in earlier)
    return is_morning_taken or (start < LATE_EVENING - NOON and morning_end < NOON)


def _has_meridiem(text: str) -> bool:
    return re.search("[ap]\\.?m?\\.?$|[午上晨]|noon|midnight", text) is not None


def _parse_time(text: str) -> _Time | None:
    if text in ("noon", "mittag", "midnight", "mitternacht"):
        return _Time(NOON if text in ("noon", "mittag") else 0, is_ambiguous=False)
    if (found := _TIME.fullmatch(text)) is None:
        return None
    hour, minute = int(found["hour"]), 30 if found["half"] else int(found["minute"] or 0)
    if found["meridiem"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (found["meridiem"] == "p")
    elif found["part"] in ("下午", "晚上") or (found["part"] == "中午" and hour < 3):
        hour += 12 * (hour < 12 or (hour == 12 and found["part"] == "晚上"))
    if minute > 59 or 60 * hour + minute > WHOLE_DAY:
        return None
    is_ambiguous = 1 <= hour <= 12 and not found["hour"].startswith("0") and not _has_meridiem(text)
    return _Time(60 * hour + minute, is_ambiguous)
