"""Reads the story of an e-book, without the front and back matter that it marks as such."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from transfer.importers import epub_pages
from transfer.importers.documents import Document
from transfer.importers.files import Zip
from transfer.importers.markup import Package
from transfer.manuscript import Unreadable

CONTAINER = "META-INF/container.xml"
LONGEST_MATTER = 20_000  # A longer page may hold the first chapters too, whatever points to it.
_MATTER_TYPES = {"title-page", "acknowledgements", "notes", *epub_pages.MATTER}
_STORY_TYPES = {"text", *epub_pages.STORY}


def read(packed: Zip) -> Document:
    if "META-INF/rights.xml" in packed.sizes:
        raise Unreadable(_("This book is copy-protected."))
    package = Package(packed)
    root = package.xml(CONTAINER).find(".//{*}rootfile")
    path = "" if root is None else root.get("full-path", "")
    book = package.xml(path)
    document = Document(title=one_line(book.findtext(".//{*}title") or ""))
    pages = {
        item.get("id", ""): (_resolved(path, item.get("href", "")), item.get("properties", ""))
        for item in book.iterfind(".//{*}item")
        if "html" in item.get("media-type", "")
    }
    contents = {name for name, properties in pages.values() if "nav" in properties.split()}
    spine = {
        pages[reference][0]: item.get("linear") != "no"
        for item in book.iterfind(".//{*}itemref")
        if (reference := item.get("idref", "")) in pages
    }
    landmarks = list(_guide(book, path))
    for name in contents & packed.sizes.keys():
        landmarks += _landmarks(package.html(name), name)
    matter = _matter_pages(landmarks) if len(spine) > 1 else set()
    for name, is_linear in spine.items():
        if name in contents or (not is_linear and any(spine.values())):
            document.skipped[epub_pages.matter_reason()] += 1
        else:
            _add_page(document, package.html(name), is_matter=name in matter)
    return document


def _add_page(document: Document, page: Element, *, is_matter: bool) -> None:
    is_dropped = is_matter and not epub_pages.holds_story(page)
    if is_dropped and sum(map(len, page.itertext())) <= LONGEST_MATTER:
        document.skipped[epub_pages.matter_reason()] += 1
    else:
        document.blocks += epub_pages.blocks_of(page, document.skipped)


def _resolved(base: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(link)))


def _guide(book: Element, path: str) -> Iterator[tuple[str, str]]:
    """Yield the type and the target of each landmark, as EPUB 2 lists them."""
    for reference in book.iterfind(".//{*}guide/{*}reference"):
        yield reference.get("type", "").lower(), _resolved(path, reference.get("href", ""))


def _landmarks(page: Element, path: str) -> Iterator[tuple[str, str]]:
    """Yield the type and the target of each landmark, as EPUB 3 lists them."""
    for link in page.iter("a"):
        yield from ((t, _resolved(path, link.get("href", ""))) for t in epub_pages.types_of(link))


def _matter_pages(landmarks: list[tuple[str, str]]) -> set[str]:
    """Return the pages that are wholly front or back matter. A link into a page names none."""
    story = {link.partition("#")[0] for kind, link in landmarks if kind in _STORY_TYPES}
    return {link for kind, link in landmarks if kind in _MATTER_TYPES} - story
