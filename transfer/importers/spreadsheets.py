"""Reads characters and memories from a spreadsheet that was saved as CSV."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from analysis.text.language import plain
from analysis.text.sentences import one_line
from core import limits
from core.input_limits import require_at_most, require_few_lines
from memories.constants import Tier
from transfer.manuscript import Format, Manuscript, Memory, Options, Unreadable
from worlds import date_formats, dates
from worlds.calendar import DAY, DayCount, ImpossibleTime, UnreadableTime
from worlds.models import EventType, Node

COLUMNS = {
    "name": "name title character characters who witnesses figur charakter 姓名 名字 角色",
    "content": "content memory memories text event summary erinnerung inhalt 记忆 内容",
    "aliases": "aliases alias alsoknownas aka nickname nicknames spitzname 别名",
    "description": "description bio about beschreibung 描述 简介",
    "kind": "kind type art typ 类型",
    "importance": "importance wichtigkeit 重要性",
    "emotional_weight": "emotionalweight weight gewicht 情感权重",
    "date": "date timestamp time when datum zeit 日期 时间",
    "place": "place location where ort 地点",
    "tags": "tags tag schlagwörter 标签",
    "tier": "tier stufe 层级",
    "event_type": "eventtype how",
    "pinned": "pinned",
}
DELIMITERS = ",;\t|"
ROWS_ABOVE = 12  # The header is looked for in this many rows.
FORMULA = tuple("=+-@\t\r＝＋－＠")
YES = {"yes", "y", "true", "1", "x", "ja", "wahr", "是"}
NO = {"", "no", "n", "false", "0", "nein", "falsch", "否"}
_NAMED = {word: column for column, words in COLUMNS.items() for word in words.split()}
_ITEM = re.compile(r'\s*+"([^"]+)"|((?:[^,;|，、；]|, (?=(?:the|der|die|Jr|Sr)\b))+)')
_QUALIFIER = re.compile(r"^(?:npc|pc|full|character)(?=name)|\(.*")
_SLASHED = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4})(.*)")
# A date that has lost its format is a count of days. Fewer than five digits could be a year.
_DAY_NUMBER = re.compile(r"([1-9]\d{4})(?:[.,](\d+))?", re.ASCII)
DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
csv.field_size_limit(limits.DOCUMENT_BYTES)


class Header(NamedTuple):
    delimiter: str
    line: int
    cells: list[str]

    @property
    def columns(self) -> list[str | None]:
        words = (re.sub(r"[^\w(]|_", "", plain(cell)) for cell in self.cells)
        return [_NAMED.get(_QUALIFIER.sub("", word)) for word in words]


def header_in(text: str) -> Header | None:
    lines = [(n, line) for n, line in enumerate(text[:20_000].split("\n"), start=1) if line.strip()]
    for number, line in islice(lines, ROWS_ABOVE):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            known = set((header := Header(delimiter, number, cells)).columns) - {None}
            is_lone = len(cells) == 1 and number == 1 and plain(line.strip()) == "name"
            is_table = len(cells) > 1 and all(len(cell) < 40 for cell in cells) and line[-1] != "."
            is_known = known & {"name", "content"} and (len(known) > 1 or number == 1)
            if is_lone or (is_table and is_known):
                return header
    return None


def read(text: str, header: Header, options: Options) -> Manuscript:
    manuscript, columns = Manuscript(Format.CSV, options.name), header.columns
    if "name" not in columns:
        raise Unreadable(_("Add a column “character”, to say who remembers."), header.line)
    for position, (cell, column) in enumerate(zip(header.cells, columns, strict=True)):
        if cell.strip() and (column in columns[:position] if column else "content" in columns):
            manuscript.skip(_("The column “%s”") % one_line(cell))
    above = text.split("\n", header.line)[: header.line - 1]
    manuscript.skip(_("Lines above the header"), sum(bool(row.strip(" ,;\t")) for row in above))
    # A spreadsheet may save a million empty rows below the last one that is used.
    text = text.rstrip(f"{header.delimiter}\n")
    require_few_lines(text)
    require_at_most(text.count(header.delimiter), limits.DOCUMENT_ITEMS, _("cells"))
    rows = list(islice(_rows(text, header), limits.RECORDS + 1))
    require_at_most(len(rows), limits.RECORDS, _("rows"))
    day_first = _is_day_first(rows)
    for line, row in rows:
        try:
            if "content" in columns:
                manuscript.memories.append(_memory(row, manuscript, options, day_first))
            else:
                _figure(row, manuscript)
        except Unreadable as fault:
            raise Unreadable(fault.detail, line) from None
    return manuscript


def _rows(text: str, header: Header) -> Iterator[tuple[int, dict[str, str]]]:
    below = io.StringIO("".join(text.split("\n", header.line)[header.line :]))
    reader = csv.reader(below, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    columns, line = header.columns, header.line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(columns) :])):
                detail = _("It has more cells than the header. Put a text with “%s” in quotes.")
                raise Unreadable(detail % header.delimiter, line)
            if any(map(str.strip, cells)) and cells != header.cells:
                pairs = reversed(list(zip(columns, cells, strict=False)))
                row = {column: _unguarded(cell) for column, cell in pairs if column}
                named = zip(header.cells, columns, map(_unguarded, cells), strict=False)
                others = (f"{name.strip()}: {c}" for name, column, c in named if c and not column)
                yield line, row | {"others": "\n".join(others)}
            line = header.line + reader.line_num + 1
    except csv.Error:
        detail = _("A quotation mark is not closed, or stands in mid-cell.")
        raise Unreadable(detail, line) from None


def _unguarded(cell: str) -> str:
    """Remove the apostrophe that an export puts before what looks like a formula."""
    is_guarded = cell.startswith("'") and cell.lstrip("' ").startswith(FORMULA)
    return cell[is_guarded:].strip()


def _listed(cell: str) -> list[str]:
    """Split a cell into items. A quoted one may hold a comma, as may "Erik, the Younger"."""
    require_at_most(len(cell), limits.TEXT, _("characters in one cell"))
    return [item for quoted, bare in _ITEM.findall(cell) if (item := one_line(quoted or bare))]


def _figure(row: dict[str, str], manuscript: Manuscript) -> None:
    if not row.get("name"):
        raise Unreadable(_("The name is missing."))
    figure = manuscript.figure(row["name"])
    figure.kind = _choice(row, "kind", [k for k in Node.Kind.values if k != "story"]) or figure.kind
    figure.aliases += _words(row, "aliases", limits.NAME)
    description = "\n".join(filter(None, [row.get("description"), row["others"]]))
    figure.description = description or figure.description


def _memory(
    row: dict[str, str], manuscript: Manuscript, options: Options, day_first: bool | None
) -> Memory:
    names = _listed(row.get("name", ""))
    holders = [manuscript.figure(name.removeprefix("@") or name).name for name in names]
    if not holders or not 0 < len(row.get("content", "")) <= limits.TEXT:
        detail = _("A memory needs a character, and a text of up to %d characters.")
        raise Unreadable(detail % limits.TEXT)
    fields: dict[str, Any] = {
        "importance": _scale(row, "importance"),
        "emotional_weight": _scale(row, "emotional_weight"),
        "story_time": _time(row["date"], options, day_first) if row.get("date") else None,
        "tags": [t for w in _words(row, "tags", limits.TAG) for t in re.split(" (?=#)", w)] or None,
        "tier": _choice(row, "tier", list(Tier)),
        "event_type": _choice(row, "event_type", EventType.values),
        "pinned": _choice(row, "pinned", sorted(YES | NO)) in YES or None,
    }
    is_new = one_line(row.get("place", "")) not in manuscript.figures
    place = manuscript.figure(row["place"]) if row.get("place") else None
    if place:
        place.kind = Node.Kind.PLACE if is_new or place.kind == Node.Kind.PLACE else ""
    are_characters = all(manuscript.figures[name].kind == "character" for name in holders)
    if not are_characters or (place and not place.kind):
        raise Unreadable(_("A character and a place have the same name. Rename one."))
    given = {name: value for name, value in fields.items() if value is not None}
    return Memory(row["content"], holders, given, place.name if place else "")


def _words(row: dict[str, str], column: str, length: int) -> list[str]:
    words = _listed(row.get(column, ""))
    if len(words) > limits.WORDS_PER_LIST // 2 or any(len(word) > length for word in words):
        raise Unreadable(_("The cell “%s” holds too much.") % column)
    return words


def _choice(row: dict[str, str], column: str, choices: list[str]) -> str | None:
    given = re.sub("[ _-]?term$", "", plain(row.get(column, "")))
    if given and given not in choices:
        listed = ", ".join(filter(None, choices))
        names = {"given": row[column][:50], "column": column, "choices": listed}
        raise Unreadable(_("“%(given)s” is no %(column)s. Use one of: %(choices)s.") % names)
    return given or None


def _scale(row: dict[str, str], column: str) -> int | None:
    if not (given := plain(row.get(column, ""))):
        return None
    with suppress(ValueError):
        if (number := float(given.replace(",", "."))) in range(1, 11):
            return int(number)
    names = {"given": given[:50], "column": column}
    raise Unreadable(_("The %(column)s “%(given)s” is no whole number from 1 to 10.") % names)


def _is_day_first(rows: list[tuple[int, dict[str, str]]]) -> bool | None:
    """Tell whether days come first. One date such as 25/12/2024 settles it for the column."""
    found = filter(None, (_SLASHED.fullmatch(row.get("date", "")) for _line, row in rows))
    orders = {int(date[1]) > 12 for date in found if max(int(date[1]), int(date[2])) > 12}
    return orders.pop() if len(orders) == 1 else None


def _time(given: str, options: Options, day_first: bool | None) -> int:
    written = re.sub(r"^(\d\d?)-([^\W\d]+)-(?=\d{4})", r"\1 \2 ", given)
    if (found := _DAY_NUMBER.fullmatch(given)) and not isinstance(options.calendar, DayCount):
        seconds = round(float(f"{found[1]}.{found[2] or 0}") * DAY)
        written = f"{DAY_ZERO + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S}"
    elif found := _SLASHED.fullmatch(given):
        first, second, year, rest = found.groups()
        if day_first is None and int(first) != int(second):
            detail = _("In “%s”, either could be the day. Write it as year-month-day.")
            raise Unreadable(detail % given[:50])
        day, month = (first, second) if day_first else (second, first)
        written = f"{year}-{month}-{day}{rest}"
    try:
        return date_formats.read_date(written[: limits.NAME], options.calendar, options.now)
    except ImpossibleTime as error:
        raise Unreadable(f"“{given[:50]}”: {dates.explain(error)}") from None
    except UnreadableTime:
        names = {"given": given[:50], "example": dates.example(options.calendar)}
        raise Unreadable(_("“%(given)s” is no date. Write it like %(example)s.") % names) from None
