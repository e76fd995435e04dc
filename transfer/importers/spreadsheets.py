"""Reads characters and memories from the rows of a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from analysis.text.language import plain
from analysis.text.sentences import one_line
from analysis.text.words import normal_form
from core import limits
from core.input_limits import require_at_most
from memories.constants import Tier
from transfer.importers import sheet_columns
from transfer.importers.sheet_columns import Columns
from transfer.manuscript import Figure, Format, Manuscript, Memory, Options, Unreadable
from worlds import date_formats, dates
from worlds.calendar import DAY, DayCount, ImpossibleTime, UnreadableTime
from worlds.models import EventType, Node

FORMULA = tuple("=+-@\t\r＝＋－＠")
YES = {"yes", "y", "true", "1", "x", "ja", "wahr", "是"}
NO = {"", "no", "n", "false", "0", "nein", "falsch", "否"}
_ITEM = re.compile(r'\s*+"([^"]+)"|((?:[^,;|，、；]|, (?=(?:the|der|die|Jr|Sr)\b))+)')
_SLASHED = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4})(.*)")
# A date that has lost its format is a count of days. Fewer than five digits could be a year.
_DAY_NUMBER = re.compile(r"([1-9]\d{4})(?:[.,](\d+))?", re.ASCII)
DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    name: str  # A CSV file's only sheet has no name.
    header: Row
    rows: list[Row]  # These are the rows below the header that are not empty.
    lines_above: int


def no_header() -> Unreadable:
    detail = _("A table needs a header with “name”, or with “character” and “memory”.")
    return Unreadable(detail, line=1)


def read(sheets: Sequence[Sheet], options: Options) -> Manuscript:
    """Read every row, or refuse the file. A row that adds nothing is counted as skipped."""
    require_at_most(sum(len(sheet.rows) for sheet in sheets), limits.RECORDS, _("rows"))
    manuscript, cast = Manuscript(Format.CSV, options.name), dict[str, Figure]()
    for sheet in sheets:
        try:
            _read_sheet(sheet, manuscript, options, cast)
        except Unreadable as fault:
            names = {"sheet": sheet.name, "detail": fault.detail}
            detail = _("Sheet “%(sheet)s”: %(detail)s") % names if sheet.name else fault.detail
            raise Unreadable(detail) from None
    _drop_repeated_memories(manuscript)
    if not manuscript.figures:
        manuscript.notes.append(_("There are no rows below the header."))
    return manuscript


def _read_sheet(
    sheet: Sheet, manuscript: Manuscript, options: Options, cast: dict[str, Figure]
) -> None:
    rows = [row for row in sheet.rows if row.cells != sheet.header.cells]
    manuscript.skip(_("Lines above the header"), sheet.lines_above)
    manuscript.skip(_("Rows that repeat the header"), len(sheet.rows) - len(rows))
    columns = _columns(sheet.header, rows, manuscript)
    records = list(_records(sheet.header, rows, columns))
    day_first, listed = _is_day_first(records), set[str]()
    for line, record in records:
        try:
            if "content" in columns:
                manuscript.memories.append(_memory(record, manuscript, options, day_first, cast))
            else:
                _figure(record, manuscript, cast, listed)
        except Unreadable as fault:
            raise Unreadable(fault.detail, line) from None


def _columns(header: Row, rows: list[Row], manuscript: Manuscript) -> Columns:
    """Return the columns that are used, and say in the preview what is guessed or left out."""
    columns = sheet_columns.columns_named(header.cells)
    if "name" not in columns:
        raise Unreadable(_("Add a column “character”, to say who remembers."), header.line)
    titles = [one_line(cell[: limits.NAME]) or str(n) for n, cell in enumerate(header.cells, 1)]
    if "content" not in columns:
        position = sheet_columns.memory_column(columns, [row.cells for row in rows])
        if position is None:
            if {"date", "importance"}.intersection(columns):
                manuscript.notes.append(_("With no column “memory”, the rows are read as a cast."))
            return [column if column in sheet_columns.OF_CAST else None for column in columns]
        columns[position] = "content"
        note = _("The column “%s” is read as memories. For a cast, name it “description”.")
        manuscript.notes.append(note % titles[position])
    columns = [column if column in sheet_columns.OF_MEMORIES else None for column in columns]
    filled = {n for row in (header, *rows) for n, cell in enumerate(row.cells) if cell.strip()}
    for position, column in enumerate(columns):
        if not column and position in filled:
            manuscript.skip(_("The column “%s”") % titles[position])
    return columns


def _records(
    header: Row, rows: list[Row], columns: Columns
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line, and its cells by column. Those of no column are under `others`."""
    labels = [f"{c.strip()[: limits.NAME]}: " if c.strip() else "" for c in header.cells]
    size = 0
    for line, cells in rows:
        named = list(zip(labels, columns, map(_unguarded, cells), strict=False))
        others = "\n".join(label + cell for label, column, cell in named if cell and not column)
        record = {column: cell for _label, column, cell in named if column} | {"others": others}
        size += sum(map(len, record.values()))
        require_at_most(size, limits.DOCUMENT_BYTES, _("characters of text"))
        yield line, record


def _drop_repeated_memories(manuscript: Manuscript) -> None:
    """Drop the rows that storing would pass over, so that the preview can count them."""
    distinct: dict[object, Memory] = {}
    for memory in manuscript.memories:
        holders = frozenset(memory.holders)
        distinct.setdefault((memory.content, holders, memory.fields.get("story_time")), memory)
    manuscript.skip(_("Rows that repeat a memory"), len(manuscript.memories) - len(distinct))
    manuscript.memories = list(distinct.values())


def _named(name: str, manuscript: Manuscript, cast: dict[str, Figure]) -> Figure:
    """Return the figure of a name, in the spelling of the first row that has it."""
    if (key := _key(name)) not in cast:
        cast[key] = manuscript.figure(name)
    return cast[key]


def _key(name: str) -> str:
    return normal_form(name) or name


def _unguarded(cell: str) -> str:
    """Remove the apostrophe that an export puts before what looks like a formula."""
    is_guarded = cell.startswith("'") and cell.lstrip("' ").startswith(FORMULA)
    return cell[is_guarded:].strip()


def _listed(cell: str) -> list[str]:
    """Split a cell into items. A quoted one may hold a comma, as may "Erik, the Younger"."""
    require_at_most(len(cell), limits.TEXT, _("characters in one cell"))
    return [item for quoted, bare in _ITEM.findall(cell) if (item := one_line(quoted or bare))]


def _figure(
    row: dict[str, str], manuscript: Manuscript, cast: dict[str, Figure], listed: set[str]
) -> None:
    """Add a row of a cast sheet. A second row for the same name adds to the first."""
    if not (name := row.get("name", "")[: limits.NAME]):
        raise Unreadable(_("The name is missing."))
    kind = _choice(row, "kind", [k for k in Node.Kind.values if k != "story"])
    earlier = cast.get(_key(name))
    if earlier and kind not in (None, earlier.kind):
        raise Unreadable(_("Two rows of different kinds have the same name. Rename one."))
    if earlier and earlier.name in listed:
        require_at_most(len(earlier.description), limits.TEXT, _("characters of text"))
        manuscript.skip(_("Rows that repeat a name. Their details are added to the first"))
    figure = _named(name, manuscript, cast)
    figure.kind = kind or figure.kind
    listed.add(figure.name)
    aliases = dict.fromkeys([*figure.aliases, *_words(row, "aliases", limits.NAME)])
    figure.aliases = list(aliases)[: limits.WORDS_PER_LIST]
    details = (row.get("description", ""), row["others"])
    new = [detail for detail in details if detail not in figure.description]
    figure.description = "\n".join(filter(None, [figure.description, *new]))


def _memory(
    row: dict[str, str],
    manuscript: Manuscript,
    options: Options,
    day_first: bool | None,
    cast: dict[str, Figure],
) -> Memory:
    names = _listed(row.get("name", ""))
    holders = [_named(name.removeprefix("@") or name, manuscript, cast).name for name in names]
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
