"""Converts a lore entry between a card's book and SillyTavern's World Info."""

import re
from typing import Any

from transfer.importers.files import mapping, string, strings

OURS = "worldream"  # Our own data is under this key among the extensions.
RENAMED = {
    "uid": "id",
    "key": "keys",
    "keysecondary": "secondary_keys",
    "order": "insertion_order",
    **{same: same for same in ("content", "comment", "constant", "selective")},
}
# All other fields of World Info are extensions in a book. These are in snake case there.
SNAKED = {
    name: re.sub("[A-Z]", r"_\g<0>", name).lower()
    for name in (
        *("displayIndex", "excludeRecursion", "preventRecursion", "delayUntilRecursion"),
        *("groupOverride", "groupWeight", "useGroupScoring", "scanDepth", "matchWholeWords"),
        *("automationId", "outletName", "ignoreBudget", "caseSensitive"),
        *("matchPersonaDescription", "matchCharacterDescription", "matchCharacterPersonality"),
        *("matchCharacterDepthPrompt", "matchScenario", "matchCreatorNotes"),
    )
}
UNCHANGED = [
    *("position", "role", "selectiveLogic", "probability", "useProbability", "depth", "group"),
    *("vectorized", "sticky", "cooldown", "delay", "triggers", "addMemo"),
]


def from_world_info(entry: dict[str, Any]) -> dict[str, Any]:
    handled = {*RENAMED, "disable", "extensions", "characterFilter"}
    rest = {SNAKED.get(name, name): value for name, value in entry.items() if name not in handled}
    return {
        **{ours: entry[theirs] for theirs, ours in RENAMED.items() if theirs in entry},
        "enabled": not entry.get("disable"),
        "position": "before_char" if entry.get("position") == 0 else "after_char",
        "extensions": mapping(entry.get("extensions")) | rest,
    }


def to_world_info(entry: dict[str, Any]) -> dict[str, Any]:
    extensions = dict(mapping(entry.get("extensions")))
    names = SNAKED | {name: name for name in UNCHANGED}
    lifted = {theirs: extensions.pop(ours) for theirs, ours in names.items() if ours in extensions}
    return {
        "keysecondary": [],
        "comment": string(entry.get("name")),
        "constant": False,
        "selective": False,
        "position": int(entry.get("position") != "before_char"),
        **{theirs: entry[ours] for theirs, ours in RENAMED.items() if ours in entry},
        **lifted,
        "disable": not entry["enabled"],
        "extensions": extensions,
    }


def completed(entry: dict[str, Any], number: int) -> dict[str, Any]:
    """Add every field that the format requires, or that SillyTavern misreads when missing."""
    order = string(entry.get("insertion_order"))
    return {
        "use_regex": False,
        "position": "after_char",
        **entry,
        "keys": strings(entry.get("keys")),
        "extensions": mapping(entry.get("extensions")),
        "enabled": bool(entry.get("enabled", True)),
        "insertion_order": int(order) if re.fullmatch(r"-?\d{1,9}", order) else 100,
        "id": number,
        "content": string(entry.get("content")),
    }
