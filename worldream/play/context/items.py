from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any
from uuid import UUID

from core.text.language import Language, language
from memories.knowledge import Viewpoint
from worlds.directory import Directory
from worlds.models import Node


class Part(StrEnum):
    RECENT = "recent"
    RELEVANT = "relevant"
    FORMATIVE = "formative"
    BELIEFS = "beliefs"
    FADED = "faded"


@dataclass(frozen=True)
class Request:
    viewpoint: Viewpoint
    situation: str
    involved: Sequence[Node]
    directory: Directory

    @cached_property
    def text(self) -> str:
        return self.directory.spell_out(self.situation)

    @cached_property
    def around(self) -> set[Node]:
        """Who and what is present or mentioned."""
        mentions = self.directory.names.mentions(self.text, any_case=self.text.islower())
        return {*self.involved, *(mention.thing for mention in mentions)}

    @property
    def spoken(self) -> Language:
        """The language to write in."""
        return language(self.viewpoint.simulation.world.language)


@dataclass
class Item:
    """Something that is considered for the context."""

    id: UUID
    part: Part
    source: Any  # a remembrance or a belief
    order: tuple[Any, ...]  # within its part
    reasons: list[str] = field(default_factory=list)
    stirred_by: list[str] = field(default_factory=list)
    wordings: list[str] = field(default_factory=list)  # fullest first
    line: str = ""
    tokens: int = 0
