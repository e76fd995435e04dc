"""Reads the paragraphs of an e-book's page, without its notes and printed page numbers."""

import re
from collections import Counter
from itertools import islice
from xml.etree.ElementTree import Element

from django.utils.translation import gettext as _

from core import limits
from transfer.importers.documents import Block, Role, Row, role_named, table_blocks
from transfer.importers.markup import BLOCKS, HEADINGS

MATTER = {
    *("frontmatter", "cover", "titlepage", "halftitlepage", "copyright-page", "imprint", "toc"),
    *("dedication", "foreword", "preface", "loi", "lot", "landmarks", "page-list", "pagelist"),
    *("backmatter", "afterword", "appendix", "acknowledgments", "colophon", "index", "glossary"),
    *("bibliography", "contributors", "other-credits", "credits", "errata", "seriespage"),
}
STORY = {"bodymatter", "chapter", "prologue", "epilogue"}
_NOTES = {f"{kind}note{end}" for kind in ("foot", "end", "rear", "side") for end in ("", "s")}
_REFERENCES = {"noteref", "fnanchor", "footnote-ref", "footnote-reference"}
_PAGE_CLASSES = {"pagenum", "pageno", "pagenumber", "page-number", "linenum"}
_UNSEEN = {"head", "title", "script", "style", "rt", "rp", "svg", "template"}
_SIGN = re.compile(r"\[\w{1,4}\]|[*†‡§¹²³⁰⁴-⁹]{1,4}")
_NUMBER = re.compile(r"\(?\d{1,4}\)?|[a-z]")
_PAGE = re.compile(r"\W*(?:[^\W\d]{1,6}\W+)?(?:\d+|[ivxlcdm]+)\W*", re.IGNORECASE)
_HIDING = re.compile(r"display\s*:\s*none")


def blocks_of(page: Element, skipped: Counter[str]) -> list[Block]:
    """Return a page's paragraphs, and count in `skipped` what is left out."""
    return _Reader(skipped).read(page, Block(Role.TEXT, ""))


def matter_reason() -> str:
    return _("Front and back matter, such as the title page and the contents")


def types_of(element: Element) -> set[str]:
    """Return what an element is said to be, by its epub type or its ARIA role."""
    roles = (role.removeprefix("doc-") for role in element.get("role", "").split())
    return {*element.get("epub:type", "").split(), *roles}


def holds_story(element: Element) -> bool:
    """Tell whether a part has some of the story, as front matter with a prologue does."""
    return any(types_of(each) & STORY for each in element.iter() if each.tag != "a")


def _label(element: Element) -> str:
    return "".join(islice(element.itertext(), 10))[: limits.NAME].strip()


def _is_reference(element: Element, parent: Element) -> bool:
    """Tell whether this is an unmarked link to a note: a raised number, or a sign such as [1]."""
    if element.tag != "a" or "#" not in element.get("href", ""):
        return False
    is_raised = parent.tag == "sup" or element.find("sup") is not None
    label = _label(element)
    return bool(_SIGN.fullmatch(label) or (is_raised and _NUMBER.fullmatch(label)))


def _reason_to_skip(element: Element, parent: Element) -> str:
    if not element.attrib:  # This spares most of the work.
        return ""
    types, classes = types_of(element), set(element.get("class", "").lower().split())
    if (types | classes) & _REFERENCES or _is_reference(element, parent):
        return _("References to notes")
    if (types | classes) & _NOTES:
        return _("Footnotes and endnotes")
    # Some books wrap the text of a whole page in its page break.
    if classes & _PAGE_CLASSES or ("pagebreak" in types and _PAGE.fullmatch(_label(element))):
        return _("Page numbers")
    if types & MATTER and element.tag != "a" and not holds_story(element):
        return matter_reason()
    is_hidden = "hidden" in element.attrib or _HIDING.search(element.get("style", ""))
    return _("Hidden text") if is_hidden else ""


def _role_of(element: Element) -> Role | None:
    names = f"{element.get('epub:type', '')} {element.get('class', '')}".split()
    return next(filter(None, map(role_named, names)), None)


class _Reader:
    """Collects running text, and ends a paragraph at each block. `look` is an empty block."""

    def __init__(self, skipped: Counter[str]) -> None:
        self.skipped = skipped
        self.blocks: list[Block] = []
        self.parts: list[str] = []

    def read(self, element: Element, look: Block) -> list[Block]:
        self._children(element, look)
        self._end_paragraph(look)
        return self.blocks

    def _children(self, parent: Element, look: Block) -> None:
        self._text(parent.text)
        for element in parent:
            if self._is_shown(element, parent):
                self._element(element, look)
            self._text(element.tail)

    def _is_shown(self, element: Element, parent: Element) -> bool:
        if element.tag in _UNSEEN:
            return False
        if reason := _reason_to_skip(element, parent):
            self.skipped[reason] += 1
        return not reason

    def _element(self, element: Element, look: Block) -> None:
        if element.tag == "br":
            self.parts.append("\n")
        elif element.tag in BLOCKS:
            self._end_paragraph(look)
            self._block(element, look)
        else:
            self._inline(element, look)

    def _block(self, element: Element, look: Block) -> None:
        if element.tag == "hr":
            self.blocks.append(Block(Role.TEXT, "* * *"))
        elif element.tag in ("table", "dl"):
            self.blocks += table_blocks(self._rows(element, look))
        else:
            own = self._look_of(element, look)
            self._children(element, own)
            self._end_paragraph(own)

    def _inline(self, element: Element, look: Block) -> None:
        """Read marked words. A name is a cue only where it opens a paragraph."""
        role = _role_of(element) if look.role in (Role.TEXT, Role.SPEECH) else None
        if role in (Role.DIRECTION, Role.MANNER):
            start = len(self.parts)
            self._children(element, Block(role, ""))
            words = "".join(self.parts[start:]).strip("[]() \n")
            is_open = "".join(self.parts[start - 1 : start]).endswith(("[", "("))
            self.parts[start:] = [words if is_open or not words else f"[{words}]"]
        elif role is Role.CUE and self._opens_speech(element):
            self._children(element, look)
            self._end_paragraph(Block(Role.CUE, ""))
            element.tail = (element.tail or "").lstrip(".:： \n")
        else:
            self._children(element, look)

    def _opens_speech(self, element: Element) -> bool:
        goes_on = (element.tail or "").lstrip()[:1]
        is_subject = goes_on.islower() or goes_on in (",", "’", "'")
        return not is_subject and len(self.parts) < 5 and not "".join(self.parts).strip()

    def _look_of(self, element: Element, around: Block) -> Block:
        role = _role_of(element)
        if element.tag in HEADINGS and role not in (Role.CUE, Role.SCENE):
            return Block(Role.HEADING, "", int(element.tag[1]))
        return Block(role, "") if role else around

    def _rows(self, parent: Element, look: Block) -> list[Row]:
        """Return the rows of a table. In a definition list, each term begins a row."""
        rows: list[Row] = []
        for element in (each for each in parent if self._is_shown(each, parent)):
            if element.tag in ("thead", "tbody", "tfoot", "div"):
                rows += self._rows(element, look)
            elif element.tag == "tr":
                cells = (cell for cell in element if self._is_shown(cell, element))
                rows.append([self._cell(cell, look) for cell in cells])
            elif element.tag == "dd" and rows:
                rows[-1][1:] = rows[-1][1:] or [[]]
                rows[-1][-1] += self._cell(element, look)
            else:
                rows.append([self._cell(element, look)])
        return rows

    def _cell(self, cell: Element, look: Block) -> list[Block]:
        return _Reader(self.skipped).read(cell, self._look_of(cell, look))

    def _text(self, text: str | None) -> None:
        # Substituting makes an object of every word, so a long text is taken in slices.
        for start in range(0, len(text := text or ""), limits.TEXT):
            self.parts.append(re.sub(r"\s+", " ", text[start : start + limits.TEXT]))

    def _end_paragraph(self, look: Block) -> None:
        text = re.sub(" {2,}", " ", "".join(self.parts)).replace("\n ", "\n").strip()
        self.parts = []
        if text:
            self.blocks.append(look._replace(text=text))
