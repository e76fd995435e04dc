"""Reads lorebooks: a card's own, V3, SillyTavern's World Info, NovelAI, RisuAI and Agnai."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from django.utils.translation import gettext as _

from core import limits
from core.input_limits import require_at_most, require_few_lines
from transfer import lore_formats
from transfer.importers.files import items, mapping, storable, string, strings
from transfer.importers.macros import expanded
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
    take(manuscript, book, lambda text: expanded(text, "", options.user))
    return manuscript


def take(
    manuscript: Manuscript, book: dict[str, Any], expand: Callable[[str], str], owner: str = ""
) -> list[dict[str, Any]]:
    """Add the entries that are in force, and return those that are turned off."""
    listed = book.get("entries")
    _require_few(listed)
    about = {name: value for name, value in book.items() if name not in ("entries", "originalData")}
    unused, is_large = [], len(str(about)) > limits.STATEMENT
    for given in listed.values() if isinstance(listed, dict) else items(listed):
        entry = mapping(given)
        is_world_info = isinstance(listed, dict) or ("key" in entry and "keys" not in entry)
        audience = mapping(entry.get("characterFilter"))
        entry = lore_formats.from_world_info(entry) if is_world_info else dict(entry)
        written = string(entry.get("content"))
        require_few_lines(written)
        decorators = [line.strip() for line in _DECORATOR.findall(written)]
        is_blocked = "@@dont_activate" in decorators and "@@activate" not in decorators
        tags, is_excluding = items(audience.get("tags")), audience.get("isExclude")
        if not (content := expand(_DECORATOR.sub("", written)).strip()):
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
            manuscript.lore += (
                LoreEntry(
                    part,
                    _cues(entry),
                    holders=[owner] if owner else named or None,
                    is_for_others=bool(named and is_excluding),
                    is_constant=entry.get("constant") is True or "@@activate" in decorators,
                    fields=entry | {"decorators": decorators},
                    book={} if is_large and len(manuscript.lore) > COPIES else about,
                )
                for part in parts_of(content)
            )
    return unused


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
