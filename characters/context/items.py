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
from memories.reactions import TriggerCheck
from worlds.directory import Directory
from worlds.models import Node


class Part(StrEnum):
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
    source: Any  # This is a remembrance, a belief, a skill or a bond.
    order: tuple[Any, ...]  # This sorts the item within its part.
    reasons: list[str] = field(default_factory=list)
    stirred_by: list[str] = field(default_factory=list)
    effects: str = ""  # This says how the character reacts when the memory is triggered.
    is_veiled: bool = False
    wordings: list[str] = field(default_factory=list)  # The fullest wording comes first.
    line: str = ""
    tokens: int = 0
