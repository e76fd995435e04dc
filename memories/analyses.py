"""Reads and stores the analysis that each atom keeps of its text.

A stored record is used only if it is of the text at hand and of the present version. Any other
text, such as a witness's own wording of a memory, is analysed on the spot.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

from analysis import VERSION, Analysis, Passage, analyse
from analysis.text.language import Language
from analysis.text.language_detection import detect
from memories.attribution import split_speech
from memories.models import MemoryAtom
from worlds.directory import Directory

# The columns of an atom that make a `StoredText`, and the values that remove its analysis.
COLUMNS = ("summary", "speaker", "analysis", "analysis_version")
UNANALYSED: dict[str, Any] = {"analysis": None, "analysis_version": 0}


class StoredText(NamedTuple):
    """A memory's text, which may begin with its speaker's name, and its atom's record."""

    text: str
    speaker_id: UUID | None
    record: bytes | memoryview | None = None
    version: int = 0

    @classmethod
    def of(cls, atom: MemoryAtom, text: str | None = None) -> "StoredText":
        return cls(text or atom.summary, atom.speaker_id, atom.analysis, atom.analysis_version)

    def split(self, directory: Directory) -> tuple[str, Passage]:
        """Return the attribution that stands before the words, and the words."""
        speaker = directory.nodes.get(self.speaker_id) if self.speaker_id else None
        prefix, words = split_speech(self.text, speaker.title if speaker else None)
        return prefix, Passage(words, speaker.pk if speaker else None, speaker is not None)

    def stored_analysis(self, passage: Passage) -> Analysis | None:
        if self.record is None or self.version != VERSION:
            return None
        stored = Analysis.from_json(bytes(self.record))
        return stored if stored.is_of(passage) else None


def analyses_of(
    texts: Iterable[StoredText], directory: Directory, *, with_names: bool = True
) -> list[Analysis]:
    """Return an analysis of each text. Only `with_names` does it follow a change of the cast."""
    found: list[Analysis | None] = []
    missing = []
    for text in texts:
        passage = text.split(directory)[1]
        stored = text.stored_analysis(passage)
        is_current = stored and (not with_names or stored.has_same_mentions(passage, directory))
        found.append(stored if is_current else None)
        if not is_current:
            missing.append(passage)
    fresh = iter(analyse(missing, directory))
    return [stored or next(fresh) for stored in found]


def language_of(text: StoredText, directory: Directory) -> Language:
    passage = text.split(directory)[1]
    if stored := text.stored_analysis(passage):
        return stored.lang
    return detect(directory.spell_out(passage.text), directory.language)


def fields_for(analysis: Analysis) -> dict[str, Any]:
    return {"analysis": analysis.to_json(), "analysis_version": VERSION}


def attach(atoms: list[MemoryAtom], directory: Directory) -> None:
    """Give each atom the analysis of its present text. The caller saves the atoms."""
    analyses = analyses_of(map(StoredText.of, atoms), directory)
    for atom, analysis in zip(atoms, analyses, strict=True):
        atom.analysis, atom.analysis_version = analysis.to_json(), VERSION
