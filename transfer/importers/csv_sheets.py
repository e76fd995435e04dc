"""Finds the header and the rows of a sheet that was saved as CSV."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from django.utils.translation import gettext as _

from analysis.text.language import plain
from core import limits
from core.input_limits import require_at_most, require_few_lines
from transfer.importers.sheet_columns import ROWS_ABOVE, is_header
from transfer.importers.spreadsheets import Row, Sheet
from transfer.manuscript import Unreadable

DELIMITERS = ",;\t|"
csv.field_size_limit(limits.DOCUMENT_BYTES)


class Header(NamedTuple):
    delimiter: str
    line: int
    cells: list[str]


def header_in(text: str) -> Header | None:
    lines = [(n, line) for n, line in enumerate(text[:20_000].split("\n"), start=1) if line.strip()]
    for number, line in islice(lines, ROWS_ABOVE):
        is_first = number == lines[0][0]
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            is_lone = len(cells) == 1 and is_first and plain(cells[0].strip()) == "name"
            is_table = len(cells) > 1 and all(len(cell) < 40 for cell in cells) and line[-1] != "."
            if is_lone or (is_table and is_header(cells, is_first=is_first)):
                return Header(delimiter, number, cells)
    return None


def sheet_in(text: str, header: Header) -> Sheet:
    above = text.split("\n", header.line)[: header.line - 1]
    # A spreadsheet may save a million empty rows below the last one that is used.
    text = text.rstrip(f"{header.delimiter}\n")
    require_few_lines(text)
    require_at_most(text.count(header.delimiter), limits.DOCUMENT_ITEMS, _("cells"))
    rows = list(islice(_rows(text, header), limits.RECORDS + 1))
    filled = sum(bool(row.strip(" ,;\t")) for row in above)
    return Sheet("", Row(header.line, header.cells), rows, filled)


def _rows(text: str, header: Header) -> Iterator[Row]:
    below = io.StringIO("".join(text.split("\n", header.line)[header.line :]))
    reader = csv.reader(below, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(header.cells) :])):
                detail = _("It has more cells than the header. Put a text with “%s” in quotes.")
                raise Unreadable(detail % header.delimiter, line)
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = header.line + reader.line_num + 1
    except csv.Error:
        detail = _("A quotation mark is not closed, or stands in mid-cell.")
        raise Unreadable(detail, line) from None
