"""Applies the user's choices to a manuscript: who is who, and who is present where."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _

from analysis.text.language import plain
from analysis.text.language_detection import detect
from analysis.text.names import NameBook, NamedEntity
from analysis.text.sentences import one_line, open_quote
from analysis.text.words import digest
from core.errors import Invalid
from transfer.imports.renames import added_names, final_name
from transfer.manuscript import Entry, Figure, Format, Manuscript

BY_USER, BY_MODEL, BY_RULES = "you", "model", "rules"
_SPOKEN = re.compile(r'[“„"「«»][^”“"」«»]*(?:[”“"」«»]|$)')


@dataclass(frozen=True)
class Stretch:
    """A run of prose entries with the same witnesses. The number of its first identifies it."""

    start: int
    entries: list[Entry]
    present: list[str]
    told_by: str
    by: str


@dataclass(frozen=True)
class PlanLine:
    entry: Entry  # It has its people under their final names.
    key: str
    is_guessed: bool = False
    is_told: bool = False


def fingerprint(session: str, speaker: str | None, time: int | None, body: str) -> str:
    return digest(session, speaker, time, one_line(body))[:24]


def _narration(texts: Iterable[str]) -> Iterator[str]:
    """Yield each text without its quoted speech, which may run on into the next entry."""
    opened = ""
    for text in texts:
        whole = text if open_quote(text[:1]) else opened + text
        opened = open_quote(whole)
        yield _SPOKEN.sub(" ", whole)


def _named(figure: Figure, stands_for: str) -> NamedEntity[str]:
    return NamedEntity(stands_for, "", figure.name, tuple(figure.aliases), is_person=True)


def _guess_narrator(entries: list[Entry], people: Iterable[Figure]) -> str:
    """Guess who "I" is: the person whom others address most, and the narration never names."""
    sample = [unicodedata.normalize("NFC", entry.body) for entry in entries[:300]]
    told = list(_narration(sample))
    lang = detect(" ".join(told), "en")
    if 5 * sum(lang.first_person.occurs_in(plain(text)) for text in told) < len(told):
        return ""
    names = NameBook(_named(figure, figure.name) for figure in people)
    narrated = {name for text in told for name in names.things_in(text)}
    addressed = Counter[str]()
    for text in sample:
        called = (m.thing for m in names.mentions(text) if text.endswith(", ", 0, m.start))
        addressed.update(name for name in dict.fromkeys(called) if name not in narrated)
    return max(addressed, key=addressed.__getitem__, default="")


class Plan:
    def __init__(
        self, manuscript: Manuscript, choices: Mapping[str, Any], proposed: Mapping[str, list[str]]
    ) -> None:
        self.manuscript, self.choices, self.proposed = manuscript, choices, proposed
        self.renamed: Mapping[str, str] = choices.get("names", {})

    def target(self, name: str | None) -> str:
        """Return the final name for a name of the file. It is empty for someone left out."""
        name = name or ""
        if name not in self.renamed:
            name = self.manuscript.known_as.get(name, name)
        return final_name(self.renamed, name)

    def original(self, name: str) -> str:
        """Return the name by which to store a choice, so that it follows later renames."""
        is_original = name in self._originals and name not in self.manuscript.known_as.values()
        return name if is_original else self._first_bearers.get(name, name)

    @cached_property
    def _first_bearers(self) -> dict[str, str]:
        """Map each final name to the first original name that leads to it."""
        names = reversed([*self.manuscript.known_as, *self._originals])
        return {final: name for name in names if (final := self.target(name))}

    @cached_property
    def _originals(self) -> dict[str, Figure]:
        """Return everyone under their original name, which is the one that the text uses."""
        own = self.manuscript.figures
        return own | {name: Figure(name) for name in added_names(self.choices) if name not in own}

    def targets(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.target, names))))

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Return the cast by final name. A name that is merged into another becomes its alias."""
        merged: dict[str, Figure] = {}
        for figure in self._originals.values():
            if name := self.target(figure.name):
                own = merged.setdefault(name, replace(figure, name=name, aliases=[]))
                aliases = dict.fromkeys([*own.aliases, figure.name, *figure.aliases])
                own.aliases = [alias for alias in aliases if alias != name]
                own.description = own.description or figure.description
        return merged

    def require_known(self, chosen: Mapping[str, Any]) -> None:
        """Refuse unknown names and entries, as a misspelt name would be dropped silently."""
        scenes = chosen.get("scenes", {})
        named = [n for s in scenes.values() for n in (*s["present"], s.get("told_by", ""))]
        for name in self.targets([*named, chosen.get("narrator", "")]):
            if name not in self.figures:
                raise Invalid(_("%s is not in the cast. Add them first.") % name, field="scenes")
        if any(int(start) >= len(self.manuscript.entries) for start in scenes):
            raise Invalid(_("The text has no entry of this number."), field="scenes")

    @cached_property
    def narrator(self) -> str:
        """Return the final name of whoever says "I" in a prose text, as chosen or guessed."""
        name = self.choices.get("narrator")
        if name is None and self.manuscript.format == Format.PROSE:
            name = _guess_narrator(self.manuscript.entries, self._originals.values())
        return final if (final := self.target(name)) in self.figures else ""

    @cached_property
    def stretches(self) -> list[Stretch]:
        entries, corrected = self.manuscript.entries, self.choices.get("scenes", {})
        starts = [n for n, entry in enumerate(entries) if entry.opens or str(n) in corrected]
        found: list[Stretch] = []
        for start, end in pairwise([*starts, len(entries)]):
            own, told_by = entries[start:end], ""
            if (given := corrected.get(str(start))) is not None:
                names, told_by, by = given["present"], self.target(given.get("told_by")), BY_USER
            elif names := self.proposed.get(str(start)):
                names, by = [*names, self.narrator], BY_MODEL
            else:
                names, by = self._guess(own, found[-1] if found else None), BY_RULES
            present = [name for name in self.targets(names) if name in self.figures]
            found.append(Stretch(start, own, present, told_by * (told_by in self.figures), by))
        return found

    @cached_property
    def lines(self) -> list[PlanLine]:
        pairs = zip(self.manuscript.entries, self.keys, strict=True)
        if self.manuscript.format != Format.PROSE:
            return [PlanLine(self._recast(entry), key) for entry, key in pairs]
        lines = [PlanLine(entry, key) for entry, key in pairs]
        for stretch in self.stretches:
            narrator = self.narrator if self.narrator in stretch.present else None
            speaker, is_told = stretch.told_by or narrator, bool(stretch.told_by)
            for n, entry in enumerate(stretch.entries, start=stretch.start):
                if not entry.is_note:
                    heard = replace(entry, speaker=speaker, witnesses=tuple(stretch.present))
                    lines[n] = PlanLine(heard, self.keys[n], stretch.by != BY_USER, is_told)
        return lines

    @cached_property
    def keys(self) -> list[str]:
        """Return a key for each entry, which stays the same in a longer version of the file."""
        keys, seen = [], Counter[str]()
        for entry in self.manuscript.entries:
            session = self.manuscript.sessions.get(entry.scene)
            key = fingerprint(session.id if session else "", entry.speaker, entry.time, entry.body)
            seen[key] += 1
            keys.append(f"import:{key}:{seen[key]}")
        return keys

    def _recast(self, entry: Entry) -> Entry:
        if not self.renamed:
            return entry
        speaker = self.target(entry.speaker) or None
        body = f"{entry.speaker}: {entry.body}" if entry.speaker and not speaker else entry.body
        witnesses = tuple(self.targets(entry.witnesses))
        return replace(entry, body=body, speaker=speaker, witnesses=witnesses)

    def _guess(self, entries: list[Entry], before: Stretch | None) -> list[str]:
        """Guess that those whom the narration names are present. Names in speech do not count."""
        texts = _narration(entry.body for entry in entries)
        named = [name for text in texts for name in self._names.things_in(text)]
        if not named and before and before.entries[0].scene == entries[0].scene:
            return before.present
        return [self.narrator, *named]

    @cached_property
    def _names(self) -> NameBook[str]:
        """Return a name book that finds people by original name, and gives their final one."""
        people = ((figure, self.target(name)) for name, figure in self._originals.items())
        return NameBook(_named(figure, final) for figure, final in people if final)
