"""Extracts the text of a Word document or an e-book, with Markdown headings."""

import posixpath
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import ElementTree
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from core import limits
from core.input_limits import require_at_most
from transfer.importers.files import Zip, text_in
from transfer.manuscript import Unreadable

DOCX, EPUB = "word/document.xml", "META-INF/container.xml"
_SIGNS = {"br": "\n", "tab": "\t", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"heading|berschrift|title|titel|^[1-6]$", re.IGNORECASE)


def from_docx(packed: Zip) -> str:
    paragraphs = []
    for paragraph in _xml(packed, DOCX).iterfind(".//{*}p"):
        text = "".join(_runs(paragraph)).strip()
        styles = (v for s in paragraph.iterfind("{*}pPr/{*}pStyle") for v in s.attrib.values())
        is_heading = text and any(map(_HEADING_STYLE.search, styles))
        paragraphs.append(f"# {one_line(text)}" if is_heading else text)
    return "\n\n".join(filter(None, paragraphs))


def from_epub(packed: Zip) -> str:
    root = _xml(packed, EPUB).find(".//{*}rootfile")
    path = "" if root is None else root.get("full-path", "")
    package, folder = _xml(packed, path), posixpath.dirname(path)
    files = {
        item.get("id"): posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))
        for item in package.iterfind(".//{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "")
    }
    references = (item.get("idref") for item in package.iterfind(".//{*}itemref"))
    spine = [files[reference] for reference in references if reference in files]
    packed.require_within(spine, limits.DOCUMENT_BYTES)
    if "META-INF/rights.xml" in packed.sizes:
        raise Unreadable(_("This book is copy-protected."))
    parts, markup = [], 0
    for name in dict.fromkeys(spine):
        _require_little_markup(markup := markup + _markup_in(data := packed.read(name)))
        (page := _HtmlText()).feed(text_in(data))
        parts += [*page.parts, "\n\n"]
    title = one_line(package.findtext(".//{*}title") or "")
    paragraphs = (p.strip() for p in "".join(parts).split("\n\n"))
    return "\n\n".join([f"---\ntitle: {title}\n---", *(p for p in paragraphs if p.strip("# "))])


def _runs(paragraph: Element) -> Iterator[str]:
    """Yield a paragraph's text with all changes accepted, without the text boxes in it."""
    waiting = list(reversed(paragraph))
    while waiting:
        tag = (part := waiting.pop()).tag.rpartition("}")[2]
        yield (part.text or "") if tag == "t" else _SIGNS.get(tag, "")
        waiting += reversed(part) if tag not in ("p", "pPr", "del", "moveFrom") else ()


def _markup_in(data: bytes) -> int:
    """Count the tags and attributes of XML or HTML, without parsing it."""
    return data.count(b"<") + data.count(b"=")


def _require_little_markup(count: int) -> None:
    require_at_most(count, limits.DOCUMENT_ITEMS, _("tags and attributes"))


class _BoundedTree(TreeBuilder):
    """Limits names and namespaces, as the parser keeps each name with a copy of its namespace."""

    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        known = len(self.names)
        self.names.update([tag], attributes)
        if len(self.names) > known:
            require_at_most(len(self.names), limits.XML_NAMES, _("kinds of tags and attributes"))
        return super().start(tag, attributes)

    def start_ns(self, prefix: str, uri: str) -> None:
        require_at_most(len(uri), limits.NAME, _("characters in an XML namespace"))


def _xml(packed: Zip, name: str) -> Element:
    _require_little_markup(_markup_in(data := packed.read(name)))
    parser = ElementTree.XMLParser(target=_BoundedTree())
    parser.parser.specified_attributes = True  # A DTD's defaults would be copied into every tag.
    try:
        parser.feed(data)
        return parser.close()
    except (ParseError, ValueError, LookupError) as error:
        line = error.position[0] if isinstance(error, ParseError) else None
        raise Unreadable(_("%s is damaged.") % name[: limits.NAME], line) from None


class _HtmlText(HTMLParser):
    BLOCKS = {"p", "div", "li", "tr", "blockquote", "section", "body"}
    HEADINGS = {"h1", "h2", "h3", "h4"}
    UNSEEN = {"head", "script", "style", "rt"}

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.within = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in self.UNSEEN | self.HEADINGS and not self.within:
            self.within = tag
        line_end = " " if self.within else "\n"
        marks = {"br": line_end, "hr": "\n\n* * *\n\n", **dict.fromkeys(self.HEADINGS, "\n\n# ")}
        self.parts.append(marks.get(tag, "\n\n" * (tag in self.BLOCKS)))

    def handle_endtag(self, tag: str) -> None:
        self.within = "" if tag == self.within else self.within
        self.parts.append("\n\n" * (tag in self.BLOCKS | self.HEADINGS))

    def handle_data(self, data: str) -> None:
        if self.within not in self.UNSEEN:
            # Substituting makes an object of every word, so a long text is taken in slices.
            for start in range(0, len(data), limits.TEXT):
                self.parts.append(re.sub(r"\s+", " ", data[start : start + limits.TEXT]))

    def parse_marked_section(self, i: int, report: object = 1) -> int:
        return self.parse_bogus_comment(i)  # Older Pythons fail on an unknown section.
