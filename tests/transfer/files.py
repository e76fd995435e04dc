"""Small files of every kind, made for these tests."""

import base64
import io
import json
import zipfile

from PIL import Image

from core.embedder import reading_model
from transfer import png
from transfer.importers import format_detection
from transfer.manuscript import Options

BOOK = {
    "extensions": {"theirs/book": 1},
    "entries": [
        {
            "keys": ["lantern", "/beacon(s|fire)?/i"],
            "content": "@@depth 2\n{{char}} keeps a green lamp for {{user}}.",
            "enabled": True,
            "extensions": {"theirs/entry": [2]},
        },
        {"keys": ["draft"], "content": "Not in force.", "enabled": False},
    ],
}
CARD = {
    "spec": "chara_card_v3",
    "spec_version": "3.0",
    "data": {
        "name": "Jörn",
        "nickname": "Keeper",
        "description": "{{char}} tends the light.",
        "personality": "Dry.",
        "first_mes": "The zebra has landed.",
        "creator_notes": "Unprompted.",
        "extensions": {"theirs/card": {"a": True}},
        "character_book": BOOK,
    },
}
WORLD_INFO = {
    "entries": {
        "3": {"uid": 3, "key": ["tide"], "content": "The ebb comes at noon.", "scanDepth": 7},
        "4": {
            "uid": 4,
            "key": ["vault"],
            "content": "The vault opens to a whistle.",
            "characterFilter": {"names": ["Mira"], "tags": [], "isExclude": False},
        },
    },
    "extensions": {"theirs/book": 1},
}
PLAY = """The Harbour

ACT I

SCENE I. A quay.

Enter MIRA, ERIK and two Guards
MIRA
The ship is late.
First Guard
It will come.
ERIK
[Aside] I sank it.
MIRA
[Aside to ERIK] I doubt them.
Exeunt Guards

ERIK
I must go.
Exit

MIRA
Alone at last.
SCENE II. A cell.

Enter ERIK
ERIK
Nobody visits.
"""
SCREENPLAY = """Title: Harbour

INT. CELLAR - NIGHT

Mira sorts the crates. /* A cut zebra. */

MIRA
The gold is in the third one.

ERIK (O.S.)
Who is down there?

Ash enters.

ASH
(whispering to Mira)
He suspects us.

MIRA (V.O.)
I trusted neither.

CUT TO:

EXT. QUAY - DAY

ERIK
All quiet.
"""
PROSE = """# The Mill

"Look here," said Mira. Erik came closer, and Mira showed him the cracked wheel.

"Ash must never hear of it," said Erik.

* * *

Ash walked home by the river. "What a day," said Ash.
"""
MEMOIR = """# The Lodger

I found Crane at the window. "You are late, Pell," said Crane.

"Sit down, Pell, and listen. Fetch the lamp, Hobb."

"Be quick, Hobb. And you, Pell, keep still," said Crane, and I obeyed.

* * *

I walked home alone, past the inn they call Old Tom, and I slept badly.
"""
SHEET = (
    "character,memory,importance,date\n"
    'Mira,"Jörn paid, at last.",8,2024-03-05\nErik,The ship sank.,,2024-03-25\n'
)


def said(name, text, minute=0, **fields):
    return {"name": name, "mes": text, "send_date": f"2024-06-05T15:{minute:02}:00Z", **fields}


def chat(*messages):
    return "\n".join(json.dumps(message, ensure_ascii=False) for message in messages).encode()


CHAT = [
    {"user_name": "unused", "character_name": "unused", "chat_metadata": {}},
    said("Mira", "Good evening, Jörn.", 1, swipes=["Good evening, Jörn.", "Begone."], swipe_id=0),
    said("Erik", "I am tired. *walks out*", 2),
    said("Jörn", "The key is in the well.", 3, is_user=True, is_system=True),
    said("Note", "Back soon.", 4, is_system=True, extra={"type": "comment"}),
    said("System", "Erik comes back in.", 5, extra={"type": "narrator"}),
]


def node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


INSTRUCTIONS = {"content_type": "user_editable_context", "user_instructions": "Be brief."}
CHATGPT = [
    {
        "id": "c-1",
        "title": "Bees",
        "create_time": 1714585031.1,
        "current_node": "d",
        "mapping": {
            "i": node(None, "user", "", content=INSTRUCTIONS),
            "a": node("i", "user", "haha, I keep bees on the roof."),
            "b": node("a", "assistant", "A dead zebra."),
            "c": node("a", "assistant", "search()", recipient="browser"),
            "d": node("c", "assistant", "How many hives?"),
        },
    },
    {"id": "c-2", "is_do_not_remember": True, "mapping": {"a": node(None, "user", "A zebra.")}},
]
CLAUDE = [
    {
        "uuid": "u-1",
        "name": "",
        "chat_messages": [
            {"sender": "human", "text": "I keep bees.", "content": []},
            {
                "sender": "assistant",
                "text": "",
                "content": [{"type": "thinking", "text": "zebra"}, {"type": "text", "text": "Oh."}],
            },
        ],
    }
]


def encoded(data):
    return (
        data
        if isinstance(data, bytes)
        else (data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)).encode()
    )


def picture():
    Image.new("RGB", (3, 2), "teal").save(written := io.BytesIO(), "PNG")
    return written.getvalue()


def card_png(card=CARD, keyword="ccv3"):
    return png.with_texts(picture(), {keyword: base64.b64encode(encoded(card))})


def zipped(members):
    with zipfile.ZipFile(written := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in members.items():
            packed.writestr(zipfile.ZipInfo(name), encoded(data), zipfile.ZIP_DEFLATED)
    return written.getvalue()


def charx():
    icon = {"type": "icon", "name": "main", "uri": "embeded://assets/a.png"}
    card = CARD | {"data": CARD["data"] | {"assets": [icon]}}
    return zipped({"card.json": card, "assets/a.png": picture()})


def docx():
    heading = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>'
    lines = PROSE.removeprefix("# ").strip().split("\n\n")
    body = "".join(
        f"<w:p>{heading * (n == 0)}<w:r><w:t>{line}</w:t></w:r></w:p>"
        for n, line in enumerate(lines)
    )
    return zipped(
        {"word/document.xml": f'<w:document xmlns:w="w"><w:body>{body}</w:body></w:document>'}
    )


def epub():
    title, *lines = PROSE.removeprefix("# ").strip().split("\n\n")
    body = "".join("<hr/>" if "* *" in line else f"<p>{line}</p>" for line in lines)
    item = '<item id="a" href="one%20.xhtml" media-type="application/xhtml+xml"/>'
    return zipped(
        {
            "META-INF/container.xml": '<c><rootfile full-path="o/p.opf"/></c>',
            "o/p.opf": f'<package><title>{title}</title>{item}<itemref idref="a"/></package>',
            "o/one .xhtml": f"<html><head><title>zebra</title></head><h1>{title}</h1>{body}</html>",
        }
    )


TEXTS = {
    "card": CARD,
    "lorebook": WORLD_INFO,
    "chat": chat(*CHAT),
    "chatgpt": CHATGPT,
    "claude": CLAUDE,
    "play": PLAY,
    "screenplay": SCREENPLAY,
    "prose": PROSE,
    "csv": SHEET,
}
EVERY = {name: encoded(data) for name, data in TEXTS.items()} | {
    "png": card_png(),
    "charx": charx(),
    "docx": docx(),
    "epub": epub(),
    "export": zipped({"conversations-000.json": CHATGPT, "user.json": {}}),
}


def read(data, **options):
    return format_detection.read(
        io.BytesIO(encoded(data)), Options("file", "Ada", encoder=reading_model(), **options)
    )


def heard(data):
    """Who witnesses each entry, by its text."""
    return {e.body: " ".join(e.witnesses) for e in read(data).entries if not e.is_note}
