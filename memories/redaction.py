"""Takes from a memory what only the author may know, before a player reads it."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from analysis.text.sentences import sentences
from memories.models import Remembrance
from worlds.known_names import KnownNames

# The columns that `mask_row` reads.
_ATOM_COLUMNS = ("atom__summary", "atom__speaker", "atom__is_edited")
MASKED_BY = ("wording", "details", "unnamed", "tags", "turn", *_ATOM_COLUMNS)


def mask(memory: Remembrance, names: KnownNames) -> None:
    """Change a loaded memory to how it seems to its holder. It must not be saved afterwards."""
    atom = memory.atom
    involved = (node.pk for node in atom.about if node.pk != atom.speaker_id)
    is_derived = memory.turn_id is not None and not atom.is_edited
    hidden = _unrecognised(names, memory.full_text, involved, is_derived=is_derived)
    memory.unnamed = [*memory.unnamed, *(pk.hex for pk in hidden)]
    # The rules and a language model write these with the true names of those involved.
    memory.tags = _not_naming(hidden, memory.tags, names)
    memory.triggers = _not_naming(hidden, memory.triggers, names)
    memory.effects = "".join(_not_naming(hidden, sentences(memory.effects), names)).strip()
    memory.gist = "".join(_not_naming(hidden, [memory.gist], names))

    # Nothing may show that it was ever otherwise, or is wrong.
    atom.summary, memory.wording, memory.marks = memory.text, "", []
    if memory.stance == Remembrance.Stance.MISTAKE:
        memory.stance = Remembrance.Stance.REMEMBER
    atom.appraisal, memory.context, memory.external_id = {}, "", None


def mask_row(row: Mapping[str, Any], involved: Iterable[UUID], names: KnownNames) -> dict[str, Any]:
    """Do as `mask` does, to a row from `values()` that has the columns in MASKED_BY."""
    text = f"{row['wording'] or row['atom__summary']}\n{row['details']}"
    others = (pk for pk in involved if pk != row["atom__speaker"])
    is_derived = row["turn"] is not None and not row["atom__is_edited"]
    hidden = _unrecognised(names, text, others, is_derived=is_derived)
    return {
        **row,
        "unnamed": [*row["unnamed"], *(pk.hex for pk in hidden)],
        "tags": _not_naming(hidden, row["tags"], names),
        "atom__keywords": [],  # The author may have chosen them.
    }


def _unrecognised(
    names: KnownNames, text: str, involved: Iterable[UUID], *, is_derived: bool
) -> set[UUID]:
    """Return the nodes that are in a memory without its holder knowing who or what they are.

    Where the involved were derived from the text, it must still name them. One that it does not
    was found by an alias that has since been removed, or was added by a language model.
    """
    unnamed = set(involved) - names.named_in(text) if is_derived else set()
    return (unnamed | names.disguised_in(text)) - {names.character.pk}


def _not_naming(hidden: set[UUID], texts: list[str], names: KnownNames) -> list[str]:
    if not hidden:
        return texts
    return [text for text in texts if hidden.isdisjoint(names.named_in(text, any_case=True))]
