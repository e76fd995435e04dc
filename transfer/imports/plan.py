"""Applies the user's choices to a manuscript: who is who, and who is present where."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from analysis.text.words import digest
from core.errors import Invalid
from transfer.imports.prose_plan import ProsePlan, Stretch
from transfer.imports.renames import added_names, final_name
from transfer.manuscript import Entry, Figure, Format, Manuscript


class PlanLine(NamedTuple):
    """An entry to be written, with its people under their final names."""

    entry: Entry
    key: str
    is_told: bool = False


def fingerprint(session: str, speaker: str | None, time: int | None, body: str) -> str:
    return digest(session, speaker, time, one_line(body))[:24]


class Plan:
    def __init__(
        self, manuscript: Manuscript, choices: Mapping[str, Any], proposed: Mapping[str, Any]
    ) -> None:
        self.manuscript, self.choices, self.proposed = manuscript, choices, proposed
        self.renamed: Mapping[str, str] = choices.get("names", {})

    def target(self, name: str | None) -> str:
        """Return the final name for a name of the file. It is empty for someone left out."""
        name = name or ""
        if name not in self.renamed:
            name = self._bearers.get(name, name)
        return final_name(self.renamed, name)

    @cached_property
    def _bearers(self) -> dict[str, str]:
        """Map the other names that the text uses for someone to their original name."""
        taken = {*self.originals, *self.renamed.values()}
        figures = self.manuscript.figures.items()
        aliases = {
            alias: name for name, own in figures for alias in own.aliases if alias not in taken
        }
        return aliases | self.manuscript.known_as

    def original(self, name: str) -> str:
        """Return the name by which to store a choice, so that it follows later renames."""
        is_original = name in self.originals and name not in self.manuscript.known_as.values()
        return name if is_original else self._first_bearers.get(name, name)

    @cached_property
    def _first_bearers(self) -> dict[str, str]:
        """Map each final name to the first original name that leads to it."""
        names = reversed([*self.manuscript.known_as, *self.originals])
        return {final: name for name in names if (final := self.target(name))}

    @cached_property
    def originals(self) -> dict[str, Figure]:
        """Return everyone under their original name, which is the one that the text uses."""
        own = self.manuscript.figures
        added = {name: own.get(name, Figure(name)) for name in added_names(self.choices)}
        return own | {name: replace(figure, kind="character") for name, figure in added.items()}

    def targets(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.target, names))))

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Return the cast by final name. A name that is merged into another becomes its alias."""
        merged: dict[str, Figure] = {}
        for figure in self.originals.values():
            if name := self.target(figure.name):
                own = merged.setdefault(name, replace(figure, name=name, aliases=[]))
                aliases = dict.fromkeys([*own.aliases, figure.name, *figure.aliases])
                own.aliases = [alias for alias in aliases if alias != name]
                own.description = own.description or figure.description
                if figure.kind == "character" and self.manuscript.format == Format.PROSE:
                    own.kind = figure.kind
        return merged

    def require_known(self, chosen: Mapping[str, Any]) -> None:
        """Refuse unknown names and entries, as a misspelt name would be dropped silently."""
        scenes = chosen.get("scenes", {})
        named = [n for s in scenes.values() for n in (*s["present"], s.get("told_by", ""))]
        for name in self.targets([*named, chosen.get("narrator", "")]):
            if name not in self.people:
                raise Invalid(_("%s is not in the cast. Add them first.") % name, field="scenes")
        if any(int(start) >= len(self.manuscript.entries) for start in scenes):
            raise Invalid(_("The text has no entry of this number."), field="scenes")

    @cached_property
    def people(self) -> dict[str, Figure]:
        return {name: figure for name, figure in self.figures.items() if figure.kind == "character"}

    @cached_property
    def narrator(self) -> str:
        """Return the final name of whoever says "I" in a prose text, as chosen or guessed."""
        final = self.target(self.choices.get("narrator", self.manuscript.narrator))
        return final if final in self.people else ""

    @cached_property
    def prose(self) -> ProsePlan:
        return ProsePlan(self)

    @property
    def stretches(self) -> list[Stretch]:
        return self.prose.stretches if self.manuscript.format == Format.PROSE else []

    @cached_property
    def groups(self) -> list[list[PlanLine]]:
        """Return the entries of each message or passage. They are stored together or not at all."""
        if self.manuscript.format == Format.PROSE:
            return [
                [
                    PlanLine(part, f"{key}+{n}" if n else key, is_told)
                    for n, part in enumerate(parts)
                ]
                for key, (parts, is_told) in zip(self.keys, self.prose.parts(), strict=True)
            ]
        groups: list[list[PlanLine]] = []
        for entry, key in zip(self.manuscript.entries, self.keys, strict=True):
            groups += [] if entry.continues and groups else [[]]
            groups[-1].append(PlanLine(self._recast(entry), key))
        return groups

    @cached_property
    def lines(self) -> list[PlanLine]:
        return [line for group in self.groups for line in group]

    @cached_property
    def keys(self) -> list[str]:
        """Return a key for each entry, which stays the same in a longer version of the file.

        The parts of a message share its key, so it does not matter where they were cut.
        """
        keys, seen, first = list[str](), Counter[str](), 0
        for number, entry in enumerate(self.manuscript.entries):
            if number and entry.continues and self.manuscript.format != Format.PROSE:
                keys.append(f"{keys[first]}+{number - first}")
                continue
            session, text = self.manuscript.sessions.get(entry.scene), entry.whole or entry.body
            key = fingerprint(session.id if session else "", entry.speaker, entry.time, text)
            seen[key], first = seen[key] + 1, number
            keys.append(f"import:{key}:{seen[key]}")
        return keys

    def _recast(self, entry: Entry) -> Entry:
        if not self.renamed:
            return entry
        speaker = self.target(entry.speaker) or None
        body = f"{entry.speaker}: {entry.body}" if entry.speaker and not speaker else entry.body
        witnesses, doubtful = (tuple(self.targets(n)) for n in (entry.witnesses, entry.doubtful))
        return replace(entry, body=body, speaker=speaker, witnesses=witnesses, doubtful=doubtful)
