"""Checks a workbook's size before calamine reads it.

Calamine fills the whole rectangle around a sheet's cells, and copies a shared text into each cell
that uses it. A file of a few bytes could so take more memory than the machine has.
"""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from django.utils.translation import gettext as _

from core import limits
from core.input_limits import require_at_most
from transfer.importers.files import Zip
from transfer.importers.markup import Package, tag_of
from transfer.manuscript import Unreadable

_PART = re.compile(r"_rels/\.rels|xl/(?:(?:work|chart)sheets/|_rels/)?[^/]+\.(?:xml|rels)")
_ADDRESS = re.compile(r"([A-Za-z]{1,3})([1-9]\d{0,6})", re.ASCII)
_NUMBER = re.compile(r"\d{1,7}", re.ASCII)


def checked_parts(packed: Zip, skipped: Counter[str]) -> list[str]:
    """Return the parts that may be read, and count the formulas that have no stored result."""
    package, names = Package(packed), list(filter(_PART.fullmatch, packed.sizes))
    lengths, uses, area = Counter[int](), Counter[int](), 0
    for name in names:
        part = package.xml(name)
        if not _NUMBER.fullmatch(part.get("uniqueCount", "0")):
            raise damaged()
        for number, text in enumerate(part.iterfind(".//{*}si")):
            lengths[number] += sum(map(len, text.itertext()))
        cells = list(_cells(part))
        area += _area([place for place, cell in cells if len(cell)])
        require_at_most(area, limits.DOCUMENT_ITEMS, _("cells"))
        uses.update(_number(c.findtext("{*}v") or "0") for _place, c in cells if c.get("t") == "s")
        reason = _("Cells with an error or a formula that was never calculated")
        skipped[reason] += sum(_is_uncalculated(cell) for _place, cell in cells)
        _require_distinct_sheets(part)
    size = sum(lengths[number] * count for number, count in uses.items())
    require_at_most(size, limits.DOCUMENT_BYTES, _("characters of text"))
    return names


def damaged() -> Unreadable:
    return Unreadable(_("This workbook is damaged."))


def _number(text: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise damaged()
    return int(text)


def _cells(part: Element) -> Iterator[tuple[tuple[int, int], Element]]:
    """Yield each cell with its row and column. One without an address follows the one before."""
    row = column = 0
    for element in part.iter():
        if (tag := tag_of(element)) == "row":
            row, column = _number(element.get("r", str(row + 1))), 0
        elif tag == "c" and "r" in element.attrib:
            if not (found := _ADDRESS.fullmatch(element.attrib["r"])):
                raise damaged()
            letters = enumerate(reversed(found[1].upper()))
            column = sum((ord(letter) - ord("A") + 1) * 26**n for n, letter in letters)
            yield (int(found[2]), column), element
        elif tag == "c":
            yield (row, column := column + 1), element


def _area(places: list[tuple[int, int]]) -> int:
    if not places:
        return 0
    rows, columns = zip(*places, strict=True)
    return int((max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1))


def _is_uncalculated(cell: Element) -> bool:
    has_result = cell.findtext("{*}v") or cell.get("t") == "str"  # The result may be an empty text.
    return cell.find("{*}f") is not None and not has_result


def _require_distinct_sheets(part: Element) -> None:
    """Refuse a workbook that lists one part as several sheets, as it was counted only once."""
    sheets = part.iterfind("{*}sheets/{*}sheet")
    ids = [value for s in sheets for key, value in s.attrib.items() if key.endswith("}id")]
    links = (link for link in part.iterfind("{*}Relationship") if _is_sheet(link))
    targets = [link.get("Target", "").rpartition("/")[2].lower() for link in links]
    if len(set(ids)) < len(ids) or len(set(targets)) < len(targets):
        raise damaged()


def _is_sheet(link: Element) -> bool:
    return "worksheets/" in link.get("Target", "").lower()
