"""A character as a V3 card, and as SillyTavern's World Info."""

import base64
import io
import json
from collections.abc import Iterator
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from analysis.text.sentences import one_line
from analysis.text.words import digest
from memories.models import Remembrance
from memories.services.manual import keywords_of
from transfer import lore_formats, png
from transfer.exporters.snapshot import Knowing
from transfer.importers.character_cards import DESCRIBED_AS, V1
from transfer.importers.files import items, mapping, string, strings
from transfer.models import Card, Provenance
from worlds.initials import initials
from worlds.templatetags.story import HUES, hue

TEXTS = (
    *V1,
    "creator_notes",
    "system_prompt",
    "post_history_instructions",
    "creator",
    "character_version",
)
LISTS = ("alternate_greetings", "tags", "group_only_greetings")
KEYS = 5
BLANK = (400, 600)


def as_json(knowing: Knowing) -> bytes:
    return _encoded(_card(knowing))


def as_png(knowing: Knowing) -> bytes:
    card, older = _card(knowing), _card(knowing, with_decorators=False)
    older |= {"spec": "chara_card_v2", "spec_version": "2.0"}
    card["data"]["assets"] = [{"type": "icon", "uri": "ccdefault:", "name": "main", "ext": "png"}]
    texts = {"chara": base64.b64encode(_encoded(older)), "ccv3": base64.b64encode(_encoded(card))}
    return png.with_texts(_portrait(knowing), texts)


def as_world_info(knowing: Knowing) -> bytes:
    book = _book(knowing, with_decorators=True)
    for entry in book["entries"]:  # or importing it here would tell everyone
        own = mapping(entry["extensions"].get(lore_formats.OURS))
        entry["extensions"][lore_formats.OURS] = own | {"holder": knowing.viewpoint.character.title}
    entries = {str(entry["id"]): lore_formats.to_world_info(entry) for entry in book["entries"]}
    return _encoded(book | {"entries": entries})


def _card(knowing: Knowing, *, with_decorators: bool = True) -> dict[str, Any]:
    character, data = knowing.viewpoint.character, dict(_stored(knowing).data)
    if data.pop(DESCRIBED_AS, None) != digest(character.description):  # it has been edited here
        data |= {
            "description": knowing.directory.spell_out(character.description),
            "personality": "",
        }
    tags = strings(data.get("tags"))
    data |= {name: string(data.get(name)) for name in TEXTS}
    data |= {name: list(map(string, items(data.get(name)))) for name in LISTS}
    data["tags"] = data["tags"] or tags
    data |= {"name": character.title, "extensions": mapping(data.get("extensions"))}
    data["character_book"] = _book(knowing, with_decorators=with_decorators)
    first_version = {name: data[name] for name in V1}
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data} | first_version


def _stored(knowing: Knowing) -> Card:
    return Card.objects.filter(node=knowing.viewpoint.character).first() or Card()


def _book(knowing: Knowing, *, with_decorators: bool) -> dict[str, Any]:
    rows = Provenance.objects.filter(atom__simulation=knowing.viewpoint.simulation)
    came = {row.atom_id: row for row in rows.exclude(fields={})}
    own = mapping(_stored(knowing).data.get("character_book"))
    theirs = [came[memory.atom_id].book for memory in knowing.memories if memory.atom_id in came]
    extensions = {
        k: v for book in [*theirs, own] for k, v in mapping(book.get("extensions")).items()
    }
    entries = [
        *(
            _entry(memory, came.get(memory.atom_id), knowing, with_decorators)
            for memory in knowing.memories
        ),
        *_beliefs(knowing),
        *map(mapping, items(own.get("entries"))),
    ]
    listed = [lore_formats.completed(entry, number) for number, entry in enumerate(entries)]
    return {
        "name": knowing.viewpoint.character.title,
        **own,
        "extensions": extensions,
        "entries": listed,
    }


def _entry(
    memory: Remembrance, came: Provenance | None, knowing: Knowing, with_decorators: bool
) -> dict[str, Any]:
    """Its keys are drawn from this character's own wording, which may say less than others'."""
    veil, entry = knowing.veil(memory), dict(came.fields if came and not memory.wording else {})
    text, decorators = veil or knowing.marked(memory), items(entry.pop("decorators", None))
    named = [] if veil else [n.title for n in memory.involved if n.pk != memory.character_id]
    words = keywords_of(veil or memory.full_text, knowing.directory)
    # SillyTavern sends an entry whenever a key occurs, so an everyday word would always send it.
    rare = [
        w for w in words if w not in knowing.spoken.common_words and (len(w) > 4 or not w.isascii())
    ]
    keys = list(dict.fromkeys([*named, *(sorted(rare, key=len, reverse=True) or words[:2])]))
    usual = {"keys": keys[:KEYS], "comment": one_line(text)[:60], "constant": memory.pinned}
    ours = {
        lore_formats.OURS: {
            "memory": str(memory.atom_id),
            "tier": memory.tier,
            "importance": memory.importance,
        }
    }
    return (entry or usual | {"insertion_order": 10 * memory.importance}) | {
        "content": "\n".join([*map(string, decorators * with_decorators), text]),
        "extensions": mapping(entry.get("extensions")) | ours,
    }


def _beliefs(knowing: Knowing) -> Iterator[dict[str, Any]]:
    for belief in knowing.beliefs:
        subject, text = belief.claim.subject, knowing.stated(belief)
        ours = {lore_formats.OURS: {"claim": str(belief.claim.pk)}}
        yield {
            "keys": [subject.title, *subject.aliases],
            "content": text,
            "comment": one_line(text)[:60],
            "extensions": ours,
        }


def _portrait(knowing: Knowing) -> bytes:
    if portrait := _stored(knowing).portrait:
        return bytes(portrait)
    character, written = knowing.viewpoint.character, io.BytesIO()
    picture = Image.new("RGB", BLANK, f"hsl({360 * hue(character) // HUES}, 35%, 45%)")
    if (letters := initials(character.title)).isascii():  # the built-in font has no others
        middle = (BLANK[0] / 2, BLANK[1] / 2)
        ImageDraw.Draw(picture).text(middle, letters, "white", ImageFont.load_default(160), "mm")
    picture.save(written, "PNG")
    return written.getvalue()


def _encoded(data: dict[str, Any]) -> bytes:
    return json.dumps(data, ensure_ascii=False, indent=1).encode()
