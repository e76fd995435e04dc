"""Reads character cards of every version, as JSON, PNG or CHARX."""

import base64
import binascii
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from analysis.text.words import digest
from core import limits
from transfer import png
from transfer.importers import files, lorebooks
from transfer.importers.files import Zip, items, json_in, mapping, storable, string, text_in
from transfer.importers.macros import expanded
from transfer.manuscript import Format, Manuscript, Options, Unreadable

V1 = ("name", "description", "personality", "scenario", "first_mes", "mes_example")
PYGMALION = {
    "char_name": "name",
    "char_persona": "description",
    "char_greeting": "first_mes",
    "example_dialogue": "mes_example",
    "world_scenario": "scenario",
}
DESCRIBED_AS = "worldream_description"  # This digest shows on export whether it was edited.
EMBEDDED = ("embeded://", "embedded://", "__asset:")
Assets = Callable[[str], bytes | None]


def is_card(data: dict[str, Any]) -> bool:
    is_v1 = "name" in data and not data.keys().isdisjoint(V1[1:]) and "entries" not in data
    return string(data.get("spec")).startswith("chara_card") or "char_name" in data or is_v1


def from_png(data: bytes, options: Options) -> Manuscript:
    texts = png.texts_in(data)
    if not (keyword := next((k for k in ("ccv3", "chara", "naidata") if k in texts), None)):
        detail = _("This picture holds no character card. Was it resized, or sent through a chat?")
        raise Unreadable(detail)
    if texts[keyword].startswith(b"rcc||"):
        raise Unreadable(_("This card is in RisuAI's own format. Export it from there as V3."))
    if (written := _from_base64(texts[keyword])) is None:
        raise Unreadable(_("The card in this picture is damaged."))
    card = mapping(json_in(text_in(written)))
    if keyword == "naidata" and lorebooks.is_lorebook(card):
        return lorebooks.read(card, options)
    return read(card, options, picture=data)


def from_charx(packed: Zip, options: Options) -> Manuscript:
    card = mapping(json_in(text_in(packed.read("card.json"))))
    return read(card, options, lambda path: packed.read(path) if path in packed.sizes else None)


def read(
    given: dict[str, Any],
    options: Options,
    assets: Assets = lambda path: None,
    picture: bytes | None = None,
) -> Manuscript:
    data = _fields(storable(given))
    if not (name := one_line(string(data.get("name"))[: limits.TEXT])[: limits.NAME]):
        raise Unreadable(_("This card has no name."))
    manuscript = Manuscript(Format.CARD, name)
    figure = manuscript.figure(name)
    nickname = one_line(string(data.get("nickname"))[: limits.TEXT])[: limits.NAME]
    expand = partial(expanded, character=nickname or name, user=options.user)
    about = (expand(string(data.get(part))).strip() for part in ("description", "personality"))
    figure.description = "\n\n".join(filter(None, about))
    figure.aliases = [nickname] if nickname not in ("", name) else []
    if book := mapping(data.get("character_book")):
        # The text of the entries in force is kept once, as memories, where erasing finds it.
        own = replace(options, character=nickname or name)
        unused = lorebooks.take(manuscript, book, own, figure.name)
        kept = {name: value for name, value in book.items() if name != "originalData"}
        data["character_book"] = kept | {"entries": unused}
    figure.portrait = _portrait(manuscript, data, assets, picture)
    figure.card = {name: value for name, value in data.items() if name != "assets"}
    figure.card[DESCRIBED_AS] = digest(figure.description)
    greetings = [data.get("first_mes"), *items(data.get("alternate_greetings"))]
    reason = _("Greetings and examples, which never happened. They are kept for export")
    manuscript.skip(reason, sum(map(bool, [*greetings, data.get("mes_example")])))
    with suppress(ValueError):
        if float(string(given.get("spec_version"))) > 3:
            note = _("The card is of a newer version than 3, and is read as that.")
            manuscript.notes.append(note)
    return manuscript


def _fields(card: dict[str, Any]) -> dict[str, Any]:
    older = {ours: card[theirs] for theirs, ours in PYGMALION.items() if theirs in card}
    first = {name: card[name] for name in (*V1, "tags", "extensions") if name in card}
    return older | first | mapping(card.get("data"))


def _portrait(
    manuscript: Manuscript, data: dict[str, Any], assets: Assets, picture: bytes | None
) -> bytes | None:
    listed = list(map(mapping, items(data.get("assets"))))
    icons = [asset for asset in listed if asset.get("type") == "icon"]
    main = next((icon for icon in icons if icon.get("name") == "main"), icons[0] if icons else {})
    uri = string(main.get("uri"))
    if not picture and uri.startswith("data:"):
        picture = _from_base64(uri.partition(",")[2].encode())
    elif not picture and (scheme := next(filter(uri.startswith, EMBEDDED), None)):
        picture = assets(uri.removeprefix(scheme))
    portrait = files.portrait_in(picture) if picture else None
    manuscript.skip(_("Pictures and sounds other than the portrait"), len(listed) - bool(main))
    if not portrait and (picture or uri not in ("", "ccdefault:")):
        manuscript.skip(_("A portrait that is not in the file, or cannot be read. None is fetched"))
    return portrait


def _from_base64(written: bytes) -> bytes | None:
    with suppress(binascii.Error):
        return base64.b64decode(written + b"==")
    return None
