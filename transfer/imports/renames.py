"""Renames in an import's preview.

Each person has an original name, which the file or the user's `add` gave them, and a final name,
under which they are imported. Choices are stored by original names, because those never change.
"""

from collections.abc import Collection, Mapping
from typing import Any

from analysis.text.sentences import one_line


def final_name(renames: Mapping[str, str], name: str) -> str:
    """Return the name at the end of a chain of renames. It is empty for someone left out."""
    chain: list[str] = []
    while name not in chain and renames.get(name, name) != name:
        chain.append(name)
        name = one_line(renames[name])
    # Names that are merged into each other in a circle are one person.
    return min(chain[chain.index(name) :]) if name in chain else name


def with_renames(
    earlier: Mapping[str, str], given: Mapping[str, str], originals: Collection[str]
) -> dict[str, str]:
    """Add renames to the earlier ones. Each may name a person by the original or the final name."""
    renames = dict(earlier)
    for old, new in given.items():
        bearers = [name for name, renamed in earlier.items() if one_line(renamed) == old]
        is_original = old in originals or old in earlier or not bearers
        renames |= dict.fromkeys([old] if is_original else bearers, new)
        if new not in given and earlier.get(new) == old:  # The two were merged the other way round.
            renames[new] = new
    return renames


def original_names(preview: Mapping[str, Any], choices: Mapping[str, Any]) -> list[str]:
    """Return the file's names, followed by those that the user added."""
    suggested = (figure["name"] for figure in preview.get("cast", ()))
    return list(dict.fromkeys([*suggested, *added_names(choices)]))


def added_names(choices: Mapping[str, Any]) -> list[str]:
    """Return the names that the user brought up. Renaming an unsuggested name adds it too."""
    return [one_line(name) for name in [*choices.get("add", ()), *choices.get("names", {})]]
