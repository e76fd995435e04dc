"""Defines the input of a text's analysis and the record that it produces."""

import unicodedata
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol
from uuid import UUID

from pydantic import TypeAdapter

from analysis.contradictions import Proposition
from analysis.dates import RelativeDate
from analysis.overlap import SentenceTerms
from analysis.text.language import Language, language
from analysis.text.names import NameBook
from analysis.text.words import digest

# Raise this whenever the record's fields change, or a text would be analysed differently.
VERSION = 2


class Cast(Protocol):
    """The people, places and things that a text may name. Each has `pk` and `is_character`."""

    @property
    def names(self) -> NameBook[Any]: ...

    @property
    def digest(self) -> str:
        """This changes whenever a text could come to name something else."""

    @property
    def language(self) -> str:
        """A text that is too short to tell is taken to be in this language."""

    def spell_out(self, text: str) -> str: ...


class Passage(NamedTuple):
    """A text to analyse, without its speaker's name before it."""

    text: str
    speaker: UUID | None = None  # This is who "I" is.
    is_speech: bool = False

    @property
    def checksum(self) -> str:
        return digest(unicodedata.normalize("NFC", self.text))[:16]


@dataclass(frozen=True)
class Analysis:
    checksum: str
    speaker: UUID | None  # Narration has one only if it is in the first person.
    language: str  # This may be "other".
    rules: str  # This is the language whose word lists were used.

    # Recall reads these. None of them depends on the cast's names.
    terms: list[str]
    dates: list[RelativeDate]
    proper_names: list[str]
    tells_time: bool
    tells_change: bool
    asks: bool
    ends_asking: bool

    # These depend on the cast's names as they were.
    cast_digest: str
    mentions: list[tuple[UUID, int, int]]  # Each has its start and end in the text's NFC form.
    sentences: list[SentenceTerms]  # The continuity check reads these.
    propositions: list[Proposition]  # Conflict detection reads these.

    @property
    def lang(self) -> Language:
        return language(self.rules)

    def is_of(self, passage: Passage) -> bool:
        return self.speaker == passage.speaker and self.checksum == passage.checksum

    def has_same_mentions(self, passage: Passage, cast: Cast) -> bool:
        """Tell whether the text still names what it did. Most changes of a cast leave that so."""
        return cast.digest.startswith(self.cast_digest) or self.mentions == [
            (thing.pk, start, end) for thing, start, end in cast.names.mentions(passage.text)
        ]

    def to_json(self) -> bytes:
        return _ADAPTER.dump_json(self)

    @staticmethod
    def from_json(data: bytes) -> "Analysis":
        return _ADAPTER.validate_json(data)


_ADAPTER = TypeAdapter(Analysis)
