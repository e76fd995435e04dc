"""Exports a character as a V3 card, and as SillyTavern's World Info."""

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
from transfer.exporters.snapshot import CharacterSnapshot
from transfer.importers.character_cards import DESCRIBED_AS, V1
from transfer.importers.files import items, mapping, string, strings
from transfer.models import Card, Provenance
from worlds.initials import initials
from worlds.templatetags.story import HUES, hue

V2 = ("creator_notes", "system_prompt", "post_history_instructions", "creator", "character_version")
LISTS = ("alternate_greetings", "tags", "group_only_greetings")
KEYS = 5
BLANK = (400, 600)


def as_json(snapshot: CharacterSnapshot) -> bytes:
    return _encoded(_card(snapshot))


def as_png(snapshot: CharacterSnapshot) -> bytes:
    card, older = _card(snapshot), _card(snapshot, with_decorators=False)
    older |= {"spec": "chara_card_v2", "spec_version": "2.0"}
    card["data"]["assets"] = [{"type": "icon", "uri": "ccdefault:", "name": "main", "ext": "png"}]
    texts = {"chara": base64.b64encode(_encoded(older)), "ccv3": base64.b64encode(_encoded(card))}
    return png.with_texts(_portrait(snapshot), texts)


def as_world_info(snapshot: CharacterSnapshot) -> bytes:
    book = _book(snapshot, with_decorators=True)
    for entry in book["entries"]:  # Without a holder, importing it here would tell everyone.
        own = mapping(entry["extensions"].get(lore_formats.OURS))
        entry["extensions"][lore_formats.OURS] = own | {
            "holder": snapshot.viewpoint.character.title
        }
    entries = {str(entry["id"]): lore_formats.to_world_info(entry) for entry in book["entries"]}
    return _encoded(book | {"entries": entries})


def _card(snapshot: CharacterSnapshot, *, with_decorators: bool = True) -> dict[str, Any]:
    character, data = snapshot.viewpoint.character, dict(_stored(snapshot).data)
    if data.pop(DESCRIBED_AS, None) != digest(character.description):  # It has been edited here.
        description = snapshot.directory.spell_out(character.description)
        data |= {"description": description, "personality": ""}
    tags = strings(data.get("tags"))
    data |= {name: string(data.get(name)) for name in (*V1, *V2)}
    data |= {name: list(map(string, items(data.get(name)))) for name in LISTS}
    data["tags"] = data["tags"] or tags
    data |= {"name": character.title, "extensions": mapping(data.get("extensions"))}
    data["character_book"] = _book(snapshot, with_decorators=with_decorators)
    first_version = {name: data[name] for name in V1}
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data} | first_version


def _stored(snapshot: CharacterSnapshot) -> Card:
    return Card.objects.filter(node=snapshot.viewpoint.character).first() or Card()


def _book(snapshot: CharacterSnapshot, *, with_decorators: bool) -> dict[str, Any]:
    rows = Provenance.objects.filter(atom__simulation=snapshot.viewpoint.simulation)
    origins = {row.atom_id: row for row in rows.exclude(fields={})}
    memories, own = snapshot.memories, mapping(_stored(snapshot).data.get("character_book"))
    books = [*(origins[m.atom_id].book for m in memories if m.atom_id in origins), own]
    extensions = {k: v for book in books for k, v in mapping(book.get("extensions")).items()}
    entries = [_entry(m, origins.get(m.atom_id), snapshot, with_decorators) for m in memories]
    entries += [*_beliefs(snapshot), *map(mapping, items(own.get("entries")))]
    listed = [lore_formats.completed(entry, number) for number, entry in enumerate(entries)]
    name = snapshot.viewpoint.character.title
    return {"name": name, **own, "extensions": extensions, "entries": listed}


def _entry(
    memory: Remembrance,
    origin: Provenance | None,
    snapshot: CharacterSnapshot,
    with_decorators: bool,
) -> dict[str, Any]:
    """Build a memory's lore entry. Its keys use only this character's wording, not others'."""
    veil = snapshot.veil(memory)
    entry = dict(origin.fields if origin and not memory.wording else {})
    text, decorators = veil or snapshot.marked(memory), items(entry.pop("decorators", None))
    named = [] if veil else [n.title for n in memory.involved if n.pk != memory.character_id]
    words = keywords_of(veil or memory.full_text, snapshot.directory)
    # SillyTavern sends an entry whenever a key occurs, so an everyday word would always send it.
    common = snapshot.lang.common_words
    rare = [word for word in words if word not in common and (len(word) > 4 or not word.isascii())]
    keys = list(dict.fromkeys([*named, *(sorted(rare, key=len, reverse=True) or words[:2])]))
    usual = {"keys": keys[:KEYS], "comment": one_line(text)[:60], "constant": memory.pinned}
    ours = {"memory": str(memory.atom_id), "tier": memory.tier, "importance": memory.importance}
    return (entry or usual | {"insertion_order": 10 * memory.importance}) | {
        "content": "\n".join([*map(string, decorators * with_decorators), text]),
        "extensions": mapping(entry.get("extensions")) | {lore_formats.OURS: ours},
    }


def _beliefs(snapshot: CharacterSnapshot) -> Iterator[dict[str, Any]]:
    for belief in snapshot.beliefs:
        subject, text = belief.claim.subject, snapshot.stated(belief)
        keys, comment = [subject.title, *subject.aliases], one_line(text)[:60]
        ours = {lore_formats.OURS: {"claim": str(belief.claim.pk)}}
        yield {"keys": keys, "content": text, "comment": comment, "extensions": ours}


def _portrait(snapshot: CharacterSnapshot) -> bytes:
    if portrait := _stored(snapshot).portrait:
        return bytes(portrait)
    character, written = snapshot.viewpoint.character, io.BytesIO()
    picture = Image.new("RGB", BLANK, f"hsl({360 * hue(character) // HUES}, 35%, 45%)")
    if (letters := initials(character.title)).isascii():  # The built-in font has only ASCII.
        middle = (BLANK[0] / 2, BLANK[1] / 2)
        ImageDraw.Draw(picture).text(middle, letters, "white", ImageFont.load_default(160), "mm")
    picture.save(written, "PNG")
    return written.getvalue()


def _encoded(data: dict[str, Any]) -> bytes:
    return json.dumps(data, ensure_ascii=False, indent=1).encode()
