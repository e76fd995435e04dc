"""Reads lorebooks: a card's own, V3, SillyTavern's World Info, NovelAI, RisuAI and Agnai."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from core import limits
from core.input_limits import require_at_most, require_few_lines
from transfer import lore_formats
from transfer.importers.files import items, mapping, storable, string, strings
from transfer.importers.macros import expanded, names_character
from transfer.manuscript import Format, LoreEntry, Manuscript, Options, parts_of

COPIES = 10  # A book's own fields are kept with only this many entries if they are large.
_PATTERN = re.compile(r"/(.+)/[a-z]*", re.DOTALL)
_DECORATOR = re.compile(r"^[ \t]*@@.*\n?", re.MULTILINE)
# These map our name of each field to the other program's.
NOVELAI = {
    "keys": "keys",
    "content": "text",
    "name": "displayName",
    "enabled": "enabled",
    "constant": "forceActivation",
}
RISU = {
    "keys": "key",
    "secondary_keys": "secondkey",
    "content": "content",
    "comment": "comment",
    "constant": "alwaysActive",
    "insertion_order": "insertorder",
}
AGNAI = {
    "keys": "keywords",
    "content": "entry",
    "name": "name",
    "enabled": "enabled",
    "insertion_order": "weight",
}


def is_lorebook(data: dict[str, Any]) -> bool:
    is_wrapped = data.get("spec") == "lorebook_v3" or data.get("type") == "risu"
    return is_wrapped or ("spec" not in data and isinstance(data.get("entries"), list | dict))


def read(given: dict[str, Any], options: Options) -> Manuscript:
    data = storable(given)
    book = mapping(data.get("data")) if data.get("spec") == "lorebook_v3" else data
    manuscript = Manuscript(Format.LOREBOOK, string(book.get("name")))
    if data.get("type") == "risu":
        book = {"entries": list(_translated(data.get("data"), RISU))}
    elif "lorebookVersion" in data or data.get("kind") == "memory":
        names = NOVELAI if "lorebookVersion" in data else AGNAI
        book = {"entries": list(_translated(data["entries"], names))}
    take(manuscript, book, options)
    return manuscript


def take(
    manuscript: Manuscript, book: dict[str, Any], options: Options, owner: str = ""
) -> list[dict[str, Any]]:
    """Add the entries that are in force, and return those that are turned off."""
    listed = book.get("entries")
    _require_few(listed)
    about = {name: value for name, value in book.items() if name not in ("entries", "originalData")}
    unused, is_large = [], len(str(about)) > limits.STATEMENT
    for given in listed.values() if isinstance(listed, dict) else items(listed):
        entry = mapping(given)
        audience = mapping(entry.get("characterFilter"))
        entry = _as_v3(entry, is_keyed=isinstance(listed, dict))
        written = string(entry.get("content"))
        require_few_lines(written)
        decorators = [line.strip() for line in _DECORATOR.findall(written)]
        is_blocked = "@@dont_activate" in decorators and "@@activate" not in decorators
        tags, is_excluding = items(audience.get("tags")), audience.get("isExclude")
        content = _DECORATOR.sub("", written)
        if not expanded(content, options.character, options.user).strip():
            manuscript.skip(_("Lore entries with no text"))
        elif entry.get("enabled") in (False, 0) or is_blocked:
            manuscript.skip(_("Lore entries that are turned off"))
            unused.append(entry)
        elif tags and (is_excluding or not audience.get("names")):
            manuscript.skip(_("Lore entries whose readers are chosen by SillyTavern's own tags"))
        else:
            ours = mapping(mapping(entry.get("extensions")).get(lore_formats.OURS))
            names = [] if owner else strings(items(audience.get("names")) or [ours.get("holder")])
            named = [manuscript.figure(n.removeprefix("default_") or n).name for n in names]
            del entry["content"]
            known = LoreEntry(
                content,
                _cues(entry),
                holders=[owner] if owner else named or None,
                is_for_others=bool(named and is_excluding),
                is_constant=entry.get("constant") is True or "@@activate" in decorators,
                fields=entry | {"decorators": decorators},
                book={} if is_large and len(manuscript.lore) > COPIES else about,
            )
            _add(manuscript, known, options)
    return unused


def _as_v3(entry: dict[str, Any], *, is_keyed: bool) -> dict[str, Any]:
    """Return an entry with V3's fields. Chub mixes them with those of World Info."""
    if not is_keyed and ("keys" in entry or "key" not in entry):
        return entry | ({"enabled": False} if entry.get("disable") else {})
    converted = lore_formats.from_world_info(entry)
    if entry.get("keys") and not converted.get("keys"):
        converted["keys"] = entry["keys"]
    return converted | ({"enabled": False} if entry.get("enabled") is False else {})


def _add(manuscript: Manuscript, entry: LoreEntry, options: Options) -> None:
    """Add an entry with its macros expanded. Unless it is given, {{char}} is its only reader."""
    readers = [] if entry.is_for_others else entry.holders or []
    character = options.character or (readers[0] if len(readers) == 1 else "")
    if not character and names_character(entry.content):
        manuscript.skip(_("Lore entries about {{char}}. Say who that is, to import them"))
        return
    keys = (expanded(key, character, options.user).strip()[: limits.TAG] for key in entry.keys)
    cues = [key for key in dict.fromkeys(keys) if key and not names_character(key)]
    parts = parts_of(expanded(entry.content, character, options.user))
    manuscript.lore += (replace(entry, content=part, keys=cues) for part in parts)


def _require_few(entries: Any) -> None:
    require_at_most(len(mapping(entries) or items(entries)), limits.RECORDS, _("lore entries"))


def _translated(entries: Any, names: dict[str, str]) -> Iterator[dict[str, Any]]:
    _require_few(entries)
    for entry in map(mapping, items(entries)):
        yield {ours: entry[theirs] for ours, theirs in names.items() if theirs in entry}


def _cues(entry: dict[str, Any]) -> list[str]:
    """Return an entry's keys. A regular expression is never run, and gives its plain words."""
    cues = []
    for key in strings(entry.get("keys")):
        if pattern := _PATTERN.fullmatch(key[: limits.STATEMENT]):
            cues += re.findall(r"[^\W\d_]{2,}", re.sub(r"\\.|\[[^\[\]]*\]", " ", pattern[1]))
        else:
            cues.append(key)
    return list(dict.fromkeys(cue[: limits.TAG] for cue in cues))[: limits.WORDS_PER_LIST]
