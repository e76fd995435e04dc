"""What a situation stirs in a character, and what their trauma filter keeps shut."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from analysis.significance import Situation
from analysis.tags import TRAUMA, Category
from analysis.text.language import language
from analysis.text.language_detection import detect
from memories.constants import Tier
from memories.knowledge import NEWEST_FIRST, Viewpoint, known
from memories.models import Remembrance
from memories.recall.cache import index_of
from memories.recall.results import fetch_often
from memories.tier_text import Reworder
from worlds.directory import Directory
from worlds.models import Node

MAX_REACTIONS = 50
WEIGHTIEST_FIRST = ("-emotional_weight", *NEWEST_FIRST)


@dataclass(frozen=True)
class Reaction:
    memory: Remembrance
    triggers: list[str]  # those that fired
    effects: str


def traumas(viewpoint: Viewpoint) -> QuerySet[Any]:
    tagged = Q(tags__icontains=f'"{TRAUMA}"')
    engraved = Q(category=Category.TRAUMA, tier_then=Tier.LONG)
    return known(viewpoint).filter(tagged | engraved).order_by(*WEIGHTIEST_FIRST)


class Reacting:
    """One character in one situation."""

    def __init__(
        self, viewpoint: Viewpoint, situation: str, involved: Sequence[Node], directory: Directory
    ) -> None:
        self.viewpoint, self.directory = viewpoint, directory
        self.text, self.involved = directory.spell_out(situation), involved
        self.situation = situation
        self.reworder = Reworder(directory)

    @cached_property
    def around(self) -> set[Node]:
        """Who and what is present or mentioned."""
        mentions = self.directory.names.mentions(self.text, any_case=self.text.islower())
        return {*self.involved, *(mention.thing for mention in mentions)}

    def reactions(self) -> list[Reaction]:
        """From long-term memories and from traumas of any age, the most stirred first."""
        with index_of(self.viewpoint, self.directory) as index:
            firing = set(filter(self._situation.fires, set().union(*index.triggers.values())))
            fired = index.blank()
            for slot, cues in index.triggers.items() if firing else ():
                fired[slot] = sum(cue in firing for cue in cues)
            triggered_ids = index.newest(fired > 0, index.slots, by="emotional_weight")
            counts = dict(
                zip(triggered_ids, fired[index["id"].searchsorted(triggered_ids)], strict=True)
            )
            recent_traumas = index["is_trauma"] & ~index["is_long_term"]
            ids = sorted(triggered_ids, key=lambda pk: -counts[pk])[:MAX_REACTIONS]
            ids += index.newest(recent_traumas, MAX_REACTIONS, by="emotional_weight")
            memories = fetch_often(self.viewpoint, index, ids, self.directory).values()
        triggered = [reaction for reaction in map(self.to, memories) if reaction.triggers]
        return sorted(triggered, key=lambda r: (-len(r.triggers), -r.memory.emotional_weight))[
            :MAX_REACTIONS
        ]

    def to(self, memory: Remembrance) -> Reaction:
        triggers, effects = self.reworder.reach(memory)
        fired = [self.directory.spell_out(t) for t in triggers if self._situation.fires(t)]
        return Reaction(memory, fired, effects)

    def veil(self, memory: Remembrance) -> str | None:
        """What stands in for a trauma's text, unless the situation has brought it back."""
        if not (memory.is_trauma and self.viewpoint.traits.trauma_filter):
            return None
        if (reaction := self.to(memory)).triggers:
            return None
        phrases = language(self.reworder.language).phrases["context"]
        return str(phrases["veiled"].format(reaction.effects)).strip()

    @cached_property
    def _situation(self) -> Situation:
        spoken = detect(self.text, self.reworder.language)
        return Situation(self.text, spoken, (node.handle for node in self.around))
