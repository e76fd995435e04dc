"""Keeps what the author wrote on a memory when the text that it is about gets reworded."""

from dataclasses import dataclass
from typing import Any

from memories.changes import Changes
from memories.constants import Tier
from memories.models import Remembrance, Transition
from memories.text_merge import merged

# These are derived from the text, unless the author sets them.
DERIVED_FIELDS = ("context", "triggers", "effects")


@dataclass(frozen=True)
class AuthorEdits:
    """The fields that the author wrote. They can be told only before the text changes."""

    old_text: str
    written: frozenset[str]  # These fields hold the author's words.

    @classmethod
    def of(cls, memory: Remembrance, changes: Changes) -> "AuthorEdits":
        edits = [step for step in memory.transitions.all() if step.kind == Transition.Kind.EDITED]
        edited = {name for step in edits for name in step.after}
        written = {"details"} | ({"wording"} & edited)
        if candidates := [name for name in DERIVED_FIELDS if name in edited or not memory.turn_id]:
            derived = changes.reworder.meaning(memory, Tier(memory.tier))
            written |= {name for name in candidates if getattr(memory, name) != derived.get(name)}
        return cls(memory.atom.summary, frozenset(written))

    def carried(self, values: dict[str, Any], new_text: str, changes: Changes) -> dict[str, Any]:
        """Return the values without those that were derived from the old text.

        The author's own wording takes the correction over, wherever it had kept the old words.
        """
        stale = {"wording", "unnamed", "gist", *DERIVED_FIELDS} - self.written
        kept = {name: value for name, value in values.items() if name not in stale or not value}
        if wording := kept.get("wording"):
            kept["wording"] = merged(self.old_text, new_text, wording)
            named_in = changes.directory.names.things_in
            unnamed = set(named_in(new_text)) - set(named_in(kept["wording"]))
            kept["unnamed"] = sorted(node.pk.hex for node in unnamed)
        return kept
