"""Detects a file's format from its content, and hands it to that format's reader."""

import io
import json
import re
from contextlib import suppress
from itertools import compress
from typing import IO, Any

from django.utils.translation import gettext as _

from analysis.presence import notes
from analysis.presence.similar_names import likely_same
from core import limits
from core.input_limits import OverLimit, require_at_most, require_few_lines
from transfer import png
from transfer.archive import format as archive
from transfer.importers import (
    assistant_exports,
    character_cards,
    chat_logs,
    csv_sheets,
    documents,
    epub,
    export_files,
    lorebooks,
    plays,
    prose,
    screenplays,
    script_detection,
    spreadsheets,
    word,
    workbooks,
)
from transfer.importers.files import Zip, json_in, mapping, require_size, text_in
from transfer.manuscript import Format, Manuscript, Options, Unreadable

LONGEST_TEXT = 20 * 2**20
FOREIGN = {
    b"%PDF": "PDF",
    b"{\\rtf": "RTF",
    b"\xd0\xcf\x11\xe0": "DOC/XLS",
    b"\x1f\x8b": "gzip",
    b"7z\xbc": "7z",
    b"Rar!": "RAR",
    b"GIF8": "GIF",
    b"RIFF": "WebP",
    b"SQLite format": "SQLite",
    b"<!doctype html": "HTML",
    b"<!DOCTYPE html": "HTML",
    b"<html": "HTML",
    b"<?xml": "XML",
}
_JSON = re.compile(r'\s*(?:\{\s*(?:"|\}|$)|\[\s*(?:[\[{"\]]|$))')
_FENCED = re.compile(r"\s*```\w*(\n(?:(?!```).*\n)*+)```\s*")
_COMMENTS = re.compile(r'\s*+(?:(?://|#).*\n\s*+){1,20}(?=[\[{]\s*["{])')
_GUTENBERG = re.compile(r"^\*\*\* ?(START|END) OF .{0,200}$", re.MULTILINE)


def read(file: IO[bytes], options: Options) -> Manuscript:
    try:
        manuscript = _read(file, options)
    except OverLimit as refusal:
        raise Unreadable(refusal.detail) from None
    manuscript.title = manuscript.title or options.name
    if manuscript.format != Format.PROSE:
        manuscript.likely_same = likely_same(manuscript.figures)
    return manuscript


def _read(file: IO[bytes], options: Options) -> Manuscript:
    size = file.seek(0, io.SEEK_END)
    require_size(size, limits.UPLOAD_BYTES)
    file.seek(0)
    opening = file.read(4096)
    file.seek(0)
    if kind := next((kind for mark, kind in FOREIGN.items() if opening.startswith(mark)), None):
        raise _foreign(kind)
    if opening.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\xff\xd8\xff")):
        return _packed(file, options, is_picture=opening.startswith(b"\xff"))
    if opening.startswith(png.SIGNATURE):
        require_size(size, limits.DOCUMENT_BYTES)
        return character_cards.from_png(file.read(), options)
    if size > limits.DOCUMENT_BYTES and re.match(rb'\W{0,9}(?:\[|\{\s*"conversations")', opening):
        return assistant_exports.read(assistant_exports.streamed(file))
    require_size(size, limits.CHAT_BYTES if b"{" in opening[:12] else LONGEST_TEXT)
    return _text(text_in(file.read()), options)


def _foreign(kind: str) -> Unreadable:
    detail = _(
        "This is a %s file, which is not read here. Save it as text, docx, epub, xlsx or CSV."
    )
    return Unreadable(detail % kind)


def _packed(file: IO[bytes], options: Options, *, is_picture: bool) -> Manuscript:
    try:
        packed = Zip(file)
    except Unreadable:
        if is_picture:
            raise Unreadable(_("This JPEG holds no character card. Use the PNG or JSON.")) from None
        raise
    if "card.json" in packed.sizes:
        return character_cards.from_charx(packed, options)
    if export_files.parts_in(packed):
        return export_files.read(packed)
    manifest = archive.manifest_of(packed) if archive.MANIFEST in packed.sizes else {}
    if manifest.get("format") == archive.NAME:
        return archive.outline(packed)
    if epub.CONTAINER in packed.sizes:
        return _document(epub.read(packed), options)
    if workbooks.WORKBOOK in packed.sizes:
        return workbooks.read(packed, options)
    if part := word.main_part(packed):
        return _document(word.read(packed, part), options)
    if export_files.inner_zips(packed):
        return export_files.read(packed)
    detail = _("This ZIP is no card, chat export, book or world. Unpack it, and import its files.")
    raise Unreadable(detail)


def _document(document: documents.Document, options: Options) -> Manuscript:
    text, is_play = documents.lay_out(document)
    manuscript = _story(text, options, is_marked_as_play=is_play)
    manuscript.title = document.title or manuscript.title
    manuscript.skipped += document.skipped
    return manuscript


def _text(text: str, options: Options) -> Manuscript:
    if fenced := _FENCED.fullmatch(text):  # It may have been copied from a model's chat.
        text = fenced[1]
    if comments := _COMMENTS.match(text):
        text = "\n" * comments[0].count("\n") + text[comments.end() :]
    if not text.strip():
        raise Unreadable(_("The file is empty."))
    if options.ending in screenplays.ENDINGS:  # It may open with a note, which looks like JSON.
        return _story(text, options)
    if _JSON.match(text):
        return _json(text, options)
    if options.format in ("", Format.CSV) and (header := csv_sheets.header_in(text)):
        return spreadsheets.read([csv_sheets.sheet_in(text, header)], options)
    if options.format == Format.CSV or _is_table(text, options):
        raise spreadsheets.no_header()
    return _story(text, options)


def _is_table(text: str, options: Options) -> bool:
    rows = [line for line in text[:20_000].split("\n")[:-1] if line.strip()][:20]
    counts = ({row.count(delimiter) for row in rows} for delimiter in csv_sheets.DELIMITERS)
    is_even = any(len(count) == 1 and 0 not in count for count in counts)
    return not options.format and len(rows) > 2 and is_even and not re.search(r"[.!?:。]", rows[0])


def _begins_as_chat(text: str) -> bool:
    first: Any = None
    if (found := re.search(r"\S.*", text)) and found[0].startswith("{"):
        with suppress(Unreadable, OverLimit):
            first = json_in(found[0])
    return chat_logs.is_chat(first) and not character_cards.is_card(first)


def _json(text: str, options: Options) -> Manuscript:
    if _begins_as_chat(text):
        return chat_logs.read(text, options)
    require_size(len(text), limits.DOCUMENT_BYTES)
    if assistant_exports.needs_streaming(text):
        return assistant_exports.read(assistant_exports.streamed(io.BytesIO(text.encode())))
    data = json_in(text)
    if (conversations := assistant_exports.conversations_in(data)) is not None:
        return assistant_exports.read(conversations)
    if isinstance(data, list) and data and all(map(chat_logs.is_chat, data)):
        return chat_logs.read("\n".join(map(json.dumps, data)), options)
    if character_cards.is_card(mapping(data)):
        return character_cards.read(data, options)
    if lorebooks.is_lorebook(book := mapping(mapping(data).get("lorebook") or data)):
        return lorebooks.read(book, options)
    if export_files.is_manifest(data):
        detail = _(
            "This only lists the files of an export. Download the one with the conversations, "
            "and import that."
        )
        raise Unreadable(detail)
    raise Unreadable(_("This JSON is no card, lorebook, chat or chat export."), line=1)


def _story(whole: str, options: Options, *, is_marked_as_play: bool = False) -> Manuscript:
    require_size(len(whole), LONGEST_TEXT)
    require_few_lines(whole)
    require_at_most(sum(map(whole.count, ".!?…。！？")), limits.LINES, _("sentences"))
    parts = _GUTENBERG.split(whole)  # Texts alternate with the word START or END.
    marks = parts[1::2]
    is_body = [marks[:1] != ["START"], *(mark == "START" for mark in marks)]
    text = "\n".join(compress(parts[::2], is_body))
    # Word processors and web pages put no-break spaces into names and stage directions.
    text = text.replace("\xa0", " ").replace("\u202f", " ")
    text, comments = notes.IN_MANUSCRIPT.subn("", text)
    if not text.strip():
        raise Unreadable(_("It holds no text."))
    script = script_detection.script_in(text, options.ending)
    if options.format == Format.PLAY and not script.cues:
        raise Unreadable(_("No line of it names a speaker, so it cannot be read as a play."))
    looks_like_play = (is_marked_as_play and bool(script.cues)) or script_detection.is_play(script)
    is_play = options.format == Format.PLAY or (not options.format and looks_like_play)
    manuscript = plays.read(script, options) if is_play else prose.read(script.prose, options)
    if is_play or script.is_fountain:
        manuscript.skip(_("Notes and cut passages"), script.unprinted)
    manuscript.skip(_("The author's comments"), comments)
    manuscript.skip(_("Project Gutenberg's header and licence"), bool(marks))
    return manuscript
