from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any
from uuid import UUID

from analysis.text.language import Language, language
from claims import beliefs
from claims.beliefs import Belief
from memories.knowledge import Viewpoint
from memories.models import Statement
from memories.reactions import TriggerCheck
from worlds.directory import Directory
from worlds.models import Node

DEFAULT_TOKENS = 1500
MAX_FACTOR = 150


class Part(StrEnum):
    FACTS = "facts"
    PROMISES = "promises"
    RECENT = "recent"
    RELEVANT = "relevant"
    FORMATIVE = "formative"
    BELIEFS = "beliefs"
    SKILLS = "skills"
    RELATIONSHIPS = "relationships"
    FADED = "faded"


@dataclass(frozen=True)
class ContextRequest:
    viewpoint: Viewpoint
    situation: str
    involved: Sequence[Node]
    directory: Directory
    max_tokens: int
    states: Sequence[str] = ()
    in_view: frozenset[UUID] = frozenset()  # The model is shown these entries anyway.

    @cached_property
    def reacting(self) -> TriggerCheck:
        return TriggerCheck(self.viewpoint, self.situation, self.involved, self.directory)

    @cached_property
    def has_beliefs(self) -> bool:
        return beliefs.has_any(self.viewpoint)

    def resting_on(self, matches: "Sequence[Item]") -> list[Belief]:
        if not self.has_beliefs:
            return []
        return beliefs.citing_any(beliefs.held(self.viewpoint), [match.id for match in matches])

    def share(self, usual: int) -> int:
        """Return how many candidates a source offers, which is more for a large budget."""
        return usual * max(1, min(MAX_FACTOR, self.max_tokens // DEFAULT_TOKENS))

    @property
    def text(self) -> str:
        return self.reacting.text

    @property
    def around(self) -> set[Node]:
        return self.reacting.around

    @property
    def lang(self) -> Language:
        """Return the language that the context is written in."""
        return language(self.viewpoint.simulation.world.language)


@dataclass
class Item:
    """A candidate for one line of the context."""

    id: UUID
    part: Part
    source: Any  # This is a remembrance, a belief, a statement, a skill or a bond.
    order: tuple[Any, ...]  # This sorts the item within its part.
    reasons: list[str] = field(default_factory=list)
    stirred_by: list[str] = field(default_factory=list)
    effects: str = ""  # This says how the character reacts when the memory is triggered.
    is_veiled: bool = False
    wordings: list[str] = field(default_factory=list)  # The fullest wording comes first.
    statements: list[Statement] = field(default_factory=list)
    says_only_those: bool = False  # It has little to tell beyond its statements.
    is_wanted: bool = False  # It is worth its room even beside a fact that says the same.
    updates: list["Item"] = field(default_factory=list)  # It may not appear without these.
    line: str = ""
    tokens: int = 0
