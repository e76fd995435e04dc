"""Small or cheap inputs that hold millions of items. Run as a module, it reads them under a cap.

It prints what became of each one named on the command line, as a JSON object.
"""

import io
import json
import resource
import struct
import sys
import zlib
from pathlib import Path

import django

HEADROOM = 600 * 2**20  # bytes of address space, beyond what the program needs to start
MB = 10**6


def repeated(item, size):
    return b"[" + (item + b",") * (size // (len(item) + 1)) + item + b"]"


def card(size):
    return b'{"name": "A", "description": "", "extensions": ' + repeated(b"{}", size) + b"}"


def png_of(count):
    from tests.transfer.files import picture

    chunk = struct.pack(">I4sI", 0, b"prIv", zlib.crc32(b"prIv"))
    return picture()[:33] + chunk * count + picture()[33:]


def jpeg_of(count):
    return b"\xff\xd8" + b"\xff\xe5\x00\x02" * count


def zip_directory(count):
    """A ZIP whose directory lists one file again and again, and claims to list it once."""
    from tests.transfer.files import zipped

    whole = zipped({"a": ""})
    start, end = whole.index(b"PK\x01\x02"), whole.index(b"PK\x05\x06")
    directory = whole[start:end] * count
    closing = struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 1, 1, len(directory), start, 0)
    return whole[:start] + directory + closing


def files():
    from tests.transfer.files import card_png, zipped

    icon = {"type": "icon", "uri": "embeded://a"}
    illustrated = {"spec": "chara_card_v3", "data": {"name": "A", "assets": [icon]}}

    def export(data):
        return zipped({"conversations.json": data})

    def docx(body):
        return zipped({"word/document.xml": body})

    def epub(page):
        item = '<item id="a" href="a" media-type="text/html"/><itemref idref="a"/>'
        container = '<c><rootfile full-path="p"/></c>'
        return zipped({"META-INF/container.xml": container, "p": f"<p>{item}</p>", "a": page})

    def names(count):
        return b"".join(b"<n%d/>" % number for number in range(count))

    return {
        "charx": lambda: zipped({"card.json": card(60 * MB)}),
        "png card": lambda: card_png(card(40 * MB)),
        "png chunks": lambda: png_of(5 * MB),
        "portrait": lambda: zipped({"card.json": illustrated, "a": jpeg_of(15 * MB)}),
        "lore entries": lambda: b'{"entries": ' + repeated(b"{}", 3 * MB) + b"}",
        "lore keys": lambda: b'{"entries": [{"content": "x", "keys": "%s"}]}' % (b"ab," * 20 * MB),
        "lore lines": lambda: b'{"entries": [{"content": "%s"}]}' % (b"@@\\n" * 5 * MB),
        "chat line": lambda: b'{"mes": "a"}\n{"mes": ' + repeated(b"[]", 60 * MB) + b"}",
        "chat lines": lambda: b'{"mes": "a"}\n' * 5 * MB,
        "conversation": lambda: export(b'[{"mapping": ' + repeated(b"{}", 70 * MB) + b"}]"),
        "conversations": lambda: repeated(b'{"mapping": 0}', 4 * MB),
        "export nesting": lambda: export(b"[" * 70 * MB),
        "export text": lambda: export(b'[{"mapping": "' + b"a" * 70 * MB + b'"}]'),
        "docx": lambda: docx(b"<d>" + b"<p/>" * 15 * MB + b"</d>"),
        "docx names": lambda: docx(b"<d>" + names(MB // 10) + b"</d>"),
        "docx namespace": lambda: docx(b'<d xmlns="' + b"a" * MB + b'">' + names(999) + b"</d>"),
        "epub": lambda: epub(b"<p>a" * 15 * MB),
        "csv rows": lambda: b"name,memory\n" + b"a,b\n" * (MB // 2),
        "csv cells": lambda: b"name,memory\n" + b"ab," * 6 * MB + b"ab",
        "zip directory": lambda: zip_directory(2 * MB),
        "zip members": lambda: zip_directory(MB // 2),
        "lines": lambda: b"a\n" * 10 * MB,
        "other line ends": lambda: b"a\f" * 10 * MB,
        "sentences": lambda: b"A! " * 6 * MB,
    }


def outcome(name):
    from core.api.parsers import BoundedJSONParser
    from core.errors import Refusal
    from tests.transfer.files import read

    try:
        if name == "request":
            BoundedJSONParser().parse(io.BytesIO(repeated(b"[]", 32 * MB)))
        else:
            read(files()[name]())
    except Refusal as refusal:
        return refusal.detail
    except MemoryError:
        return "MemoryError"
    return "read"


if __name__ == "__main__":
    django.setup()
    files()
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    cap = pages * resource.getpagesize() + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    print(json.dumps({name: outcome(name) for name in sys.argv[1:]}))
