"""Parses the XML and HTML inside a document into element trees, within the limits."""

from html.parser import HTMLParser
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import ElementTree
from django.utils.translation import gettext as _

from core import limits
from core.input_limits import require_at_most
from transfer.importers.files import Zip, require_size, text_in
from transfer.manuscript import Unreadable

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = HEADINGS | {
    *("p", "div", "blockquote", "pre", "center", "address", "figure", "figcaption", "hr"),
    *("body", "main", "section", "article", "aside", "nav", "header", "footer", "hgroup"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "caption", "tr", "td", "th"),
}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"}
# HTML may leave out these end tags. Each element then ends where one of the listed ones begins.
_ENDED_BY = {
    "head": BLOCKS,
    "p": BLOCKS,
    "li": {"li"},
    "tr": {"tr"},
    **{tag: {"td", "th", "tr"} for tag in ("td", "th")},
    **{tag: {"dt", "dd"} for tag in ("dt", "dd")},
}


def tag_of(element: Element) -> str:
    """Return an element's name without its namespace."""
    return element.tag.rpartition("}")[2]


class Package:
    """Reads the parts of one docx, epub or xlsx. The limits apply to all of them together."""

    def __init__(self, packed: Zip) -> None:
        self.packed, self.size, self.markup = packed, 0, 0

    def xml(self, name: str) -> Element:
        data = self._read(name)
        parser = ElementTree.XMLParser(target=_BoundedTree())
        # A DTD's defaults would be copied into every tag.
        parser.parser.specified_attributes = True
        try:
            parser.feed(data)
            return parser.close()
        except (ParseError, ValueError, LookupError) as error:
            line = error.position[0] if isinstance(error, ParseError) else None
            raise Unreadable(_("%s is damaged.") % name[: limits.NAME], line) from None

    def html(self, name: str) -> Element:
        parser = _HtmlTree()
        parser.feed(text_in(self._read(name)))
        return parser.root()

    def _read(self, name: str) -> bytes:
        self.size += self.packed.sizes.get(name, 0)
        require_size(self.size, limits.DOCUMENT_BYTES)
        data = self.packed.read(name)
        self.markup += data.count(b"<") + data.count(b"=")
        require_at_most(self.markup, limits.DOCUMENT_ITEMS, _("tags and attributes"))
        return data


class _BoundedTree(TreeBuilder):
    """Limits names and namespaces, as the parser keeps each name with a copy of its namespace."""

    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()
        self.depth = 0

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        known = len(self.names)
        self.names.update([tag], attributes)
        if len(self.names) > known:
            require_at_most(len(self.names), limits.XML_NAMES, _("kinds of tags and attributes"))
        self.depth += 1
        if self.depth > limits.XML_DEPTH:
            require_at_most(self.depth, limits.XML_DEPTH, _("tags within each other"))
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag)

    def start_ns(self, prefix: str, uri: str) -> None:
        require_at_most(len(uri), limits.NAME, _("characters in an XML namespace"))


class _HtmlTree(HTMLParser):
    """Reads XHTML, and also the HTML with unclosed tags that many e-books hold in its place."""

    def __init__(self) -> None:
        super().__init__()
        self.builder, self.open = TreeBuilder(), [""]
        self.builder.start("", {})

    def root(self) -> Element:
        self.close()
        self._close_from(0)
        return self.builder.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        while tag in _ENDED_BY.get(self.open[-1], ()):
            self._close_from(len(self.open) - 1)
        # Tags that are never closed pile up, so the innermost gives way at the limit.
        self._close_from(limits.XML_DEPTH)
        self.builder.start(tag, {name: value or "" for name, value in attrs})
        self.open.append(tag)
        if tag in _VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self.open:
            self._close_from(len(self.open) - 1 - self.open[::-1].index(tag))

    def handle_data(self, data: str) -> None:
        self.builder.data(data)

    def parse_marked_section(self, i: int, report: object = 1) -> int:
        return self.parse_bogus_comment(i)  # Older Pythons fail on an unknown section.

    def _close_from(self, depth: int) -> None:
        while len(self.open) > depth:
            self.builder.end(self.open.pop())
