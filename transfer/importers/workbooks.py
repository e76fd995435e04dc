"""Finds the header and the rows of each sheet in an Excel workbook."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.utils.translation import gettext as _
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core import limits
from core.input_limits import require_at_most
from transfer.importers import spreadsheets
from transfer.importers.files import Zip, string
from transfer.importers.sheet_columns import ROWS_ABOVE, columns_named, is_header
from transfer.importers.spreadsheets import Row, Sheet
from transfer.importers.workbook_limits import checked_parts, damaged
from transfer.manuscript import Manuscript, Options

WORKBOOK = "xl/workbook.xml"


def read(packed: Zip, options: Options) -> Manuscript:
    skipped = Counter[str]()
    with zipfile.ZipFile(checked := io.BytesIO(), "w") as copy:
        for name in checked_parts(packed, skipped):
            copy.writestr(name, packed.read(name))
    checked.seek(0)
    with _faults():
        sheets = list(_sheets(CalamineWorkbook.from_filelike(checked), skipped))
    if not sheets:
        raise spreadsheets.no_header()
    manuscript = spreadsheets.read(sheets, options)
    manuscript.skipped += skipped
    return manuscript


@contextmanager
def _faults() -> Iterator[None]:
    """Refuse what calamine cannot read. Its panics have no class that can be imported."""
    try:
        yield
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"
        if is_panic or isinstance(error, CalamineError | OSError | OverflowError):
            raise damaged() from None
        raise


def _sheets(workbook: CalamineWorkbook, skipped: Counter[str]) -> Iterator[Sheet]:
    listed = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    for about in listed:
        name = about.name[: limits.NAME]
        rows = _rows(workbook.get_sheet_by_name(about.name, load_merged_cells=True), skipped)
        at = _header_position(rows)
        if about.visible != SheetVisibleEnum.Visible:
            skipped[_("Rows of the hidden sheet “%s”") % name] += len(rows)
        elif at is None:
            reason = _("Rows of the sheet “%s”, which has no column “name” or “character”")
            skipped[reason % name] += len(rows)
        else:
            yield Sheet(name, rows[at], rows[at + 1 :], at)


def _header_position(rows: list[Row]) -> int | None:
    """Find the header. A row with two known columns outranks a title that is one known word."""
    top = [row.cells for row in rows[:ROWS_ABOVE]]
    named = [n for n, cells in enumerate(top) if "name" in columns_named(cells)]
    sure = (n for n in named if is_header(top[n], is_first=False))
    wide = (n for n in named if sum(map(bool, top[n])) > 1)
    return next(sure, next(wide, 0 if 0 in named else None))


def _rows(sheet: CalamineSheet, skipped: Counter[str]) -> list[Row]:
    top, left = sheet.start or (0, 0)
    grid = sheet.to_python(preserve_errors=True)
    errors = sum(isinstance(cell, CellError) for row in grid for cell in row)
    skipped[_("Cells with an error or a formula that was never calculated")] += errors
    texts = [list(map(_text, row)) for row in grid]
    filled = {number for number, cells in enumerate(texts) if any(cells)}
    require_at_most(len(filled), limits.RECORDS, _("rows"))
    covered = 0
    # A cell that is merged down over several rows, such as a name, applies to each of them.
    for (first, column), (last, _column) in sheet.merged_cell_ranges or ():
        if first - top in filled and 0 <= column - left < sheet.width:
            merged = texts[first - top : last - top + 1]
            require_at_most(covered := covered + len(merged), limits.DOCUMENT_ITEMS, _("cells"))
            for cells in merged:
                cells[column - left] = cells[column - left] or merged[0][column - left]
    return [Row(top + number + 1, texts[number]) for number in sorted(filled)]


def _text(cell: object) -> str:
    """Write a cell as CSV would hold it. Excel's times are a little off, so they are rounded."""
    if isinstance(cell, datetime):
        return (cell + timedelta(milliseconds=500)).isoformat(" ", "seconds")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if isinstance(cell, CellError) else string(str(cell)).replace("\r\n", "\n").strip()
