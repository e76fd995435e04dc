"""Reads the paragraphs of a Word document, with all tracked changes accepted."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from django.utils.translation import gettext as _

from transfer.importers.documents import Block, Document, Role, role_named, table_blocks
from transfer.importers.files import Zip
from transfer.importers.markup import Package, tag_of

RELATIONS, STYLES = "_rels/.rels", "word/styles.xml"
LONGEST_LINEAGE = 10  # A style is followed through this many of those that it is based on.
_MAIN_PART = re.compile(r"word/document\d*\.xml")
_SIGNS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# A fallback repeats a text box for older programs, and `rt` is a reading aid above a word.
_UNSEEN = {"pPr", "del", "moveFrom", "Fallback", "rt"}
_HEADING = re.compile(r"(?:heading|berschrift|title|titel|^(?=[1-9]$)) ?(\d?)", re.IGNORECASE)
_CONTENTS = re.compile(r"toc ?(?:\d|heading)", re.IGNORECASE)


def main_part(packed: Zip) -> str | None:
    """Return the name of the part with the text, or None if this is no Word document."""
    names = sorted(filter(_MAIN_PART.fullmatch, packed.sizes))
    if len(names) != 1 and RELATIONS in packed.sizes:
        for relation in Package(packed).xml(RELATIONS):
            target = relation.get("Target", "").lstrip("/")
            if relation.get("Type", "").endswith("/officeDocument") and target.startswith("word/"):
                return target
    return next(iter(names), None)


def read(packed: Zip, name: str) -> Document:
    package = Package(packed)
    body = package.xml(name)
    reader = _Reader(package.xml(STYLES) if STYLES in packed.sizes else Element("styles"))
    reader.document.blocks = list(reader.blocks(body))
    return reader.document


def _attribute(element: Element | None, name: str) -> str:
    attributes = {} if element is None else element.attrib
    return next((v for key, v in attributes.items() if key.rpartition("}")[2] == name), "")


def _value(element: Element, path: str) -> str:
    return _attribute(element.find("/".join(f"{{*}}{tag}" for tag in path.split("/"))), "val")


def _is_hidden(run: Element) -> bool:
    mark = run.find("{*}rPr/{*}vanish")
    return mark is not None and _attribute(mark, "val") not in ("0", "false", "off")


def _outline_level(element: Element) -> int:
    """Return the level of a heading in Word's outline. It is 0 for body text."""
    level = _value(element, "pPr/outlineLvl")
    return int(level) + 1 if re.fullmatch("[0-8]", level) else 0


class _Reader:
    def __init__(self, styles: Element) -> None:
        self.document = Document()
        self.styles = {_attribute(s, "styleId"): s for s in styles.iterfind("{*}style")}
        self.looks: dict[str, Block | None] = {}
        footnotes = _("Footnotes and endnotes")
        self.notes = {
            "commentReference": _("Comments"),
            "footnoteReference": footnotes,
            "endnoteReference": footnotes,
        }

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in parent:
            tag = tag_of(element)
            if tag == "p":
                yield from self._paragraph(element)
            elif tag == "tbl":
                rows = (self._within(row, "tc") for row in self._within(element, "tr"))
                yield from table_blocks([[list(self.blocks(c)) for c in row] for row in rows])
            elif tag not in _UNSEEN:
                yield from self.blocks(element)

    def _within(self, parent: Element, tag: str) -> Iterator[Element]:
        """Yield the rows of a table or the cells of a row, which a content control may wrap."""
        for element in parent:
            yield from [element] if tag_of(element) == tag else self._within(element, tag)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        """Yield a paragraph, and then those of the text boxes that are anchored in it."""
        boxes: list[Element] = []
        text = "".join(self._runs(paragraph, boxes)).strip()
        style = _value(paragraph, "pPr/pStyle")
        if style not in self.looks:
            self.looks[style] = self._look_of(style)
        if (look := self.looks[style]) is None:
            self.document.skipped[_("Lines of the table of contents")] += bool(text)
        elif look.role is Role.TEXT and (level := _outline_level(paragraph)):
            yield Block(Role.HEADING, text, min(level, 6))
        elif text or not boxes:
            yield look._replace(text=text)
        for box in boxes:
            yield from self.blocks(box)

    def _runs(self, parent: Element, boxes: list[Element]) -> Iterator[str]:
        for element in parent:
            tag = tag_of(element)
            if tag == "t":
                yield element.text or ""
            elif tag == "txbxContent":
                boxes.append(element)
            elif tag in self.notes:
                self.document.skipped[self.notes[tag]] += 1
            elif tag == "r" and _is_hidden(element):
                self.document.skipped[_("Hidden text")] += element.find("{*}t") is not None
            elif tag not in _UNSEEN:
                yield _SIGNS.get(tag, "")
                yield from self._runs(element, boxes)

    def _look_of(self, style_id: str) -> Block | None:
        """Return an empty block of a style's role, or None for a table of contents.

        A style's id is in the language of the Word that made it, so its name counts first.
        """
        for _step in range(LONGEST_LINEAGE):
            style = self.styles.get(style_id, Element("style"))
            name = _value(style, "name") or style_id
            if _CONTENTS.fullmatch(name):
                return None
            if role := role_named(name):
                return Block(role, "")
            heading = _HEADING.search(name)
            if level := _outline_level(style) or (heading and int(heading[1] or 1)):
                return Block(Role.HEADING, "", min(level, 6))
            style_id = _value(style, "basedOn")
        return Block(Role.TEXT, "")
