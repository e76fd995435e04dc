"""Finds the memories that a situation triggers, and those that the trauma filter hides."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from analysis.significance import TriggerMatcher
from analysis.tags import TRAUMA, Category
from analysis.text.absence import without_the_absent
from analysis.text.language import language
from analysis.text.language_detection import detect
from memories.constants import Tier
from memories.knowledge import NEWEST_FIRST, Viewpoint, known
from memories.models import Remembrance
from memories.recall.cache import index_of
from memories.recall.results import fetch_cached
from memories.tier_text import Reworder
from worlds.directory import Directory
from worlds.models import Node

MAX_REACTIONS = 50
WEIGHTIEST_FIRST = ("-emotional_weight", *NEWEST_FIRST)


@dataclass(frozen=True)
class Reaction:
    memory: Remembrance
    triggers: list[str]  # These are the ones that fired.
    effects: str


def traumas(viewpoint: Viewpoint) -> QuerySet[Any]:
    tagged = Q(tags__icontains=f'"{TRAUMA}"')
    engraved = Q(category=Category.TRAUMA, tier_then=Tier.LONG)
    return known(viewpoint).filter(tagged | engraved).order_by(*WEIGHTIEST_FIRST)


class TriggerCheck:
    """Tests one character's triggers against one situation."""

    def __init__(
        self, viewpoint: Viewpoint, situation: str, involved: Sequence[Node], directory: Directory
    ) -> None:
        self.viewpoint, self.directory = viewpoint, directory
        self.text, self.involved = directory.spell_out(situation), involved
        self.situation = situation
        self.reworder = Reworder(directory)

    @cached_property
    def around(self) -> set[Node]:
        """Return the nodes that are present or mentioned."""
        mentions = self.directory.names.mentions(self.text, any_case=self.text.islower())
        return {*self.involved, *(mention.thing for mention in mentions)}

    def reactions(self) -> list[Reaction]:
        """Return the reactions to long-term memories and to any trauma, the strongest first."""
        with index_of(self.viewpoint, self.directory) as index:
            firing = set(filter(self._situation.fires, set().union(*index.triggers.values())))
            fired = index.blank()
            for slot, cues in index.triggers.items() if firing else ():
                fired[slot] = sum(cue in firing for cue in cues)
            triggered_ids = index.newest(fired > 0, index.slots, by="emotional_weight")
            firings = fired[index["id"].searchsorted(triggered_ids)]
            counts = dict(zip(triggered_ids, firings, strict=True))
            recent_traumas = index["is_trauma"] & ~index["is_long_term"]
            ids = sorted(triggered_ids, key=lambda pk: -counts[pk])[:MAX_REACTIONS]
            ids += index.newest(recent_traumas, MAX_REACTIONS, by="emotional_weight")
            memories = fetch_cached(self.viewpoint, index, ids, self.directory).values()
        triggered = [reaction for reaction in map(self.to, memories) if reaction.triggers]
        triggered.sort(key=lambda r: (-len(r.triggers), -r.memory.emotional_weight))
        return triggered[:MAX_REACTIONS]

    def to(self, memory: Remembrance) -> Reaction:
        triggers, effects = self.reworder.reach(memory)
        fired = [self.directory.spell_out(t) for t in triggers if self._situation.fires(t)]
        return Reaction(memory, fired, effects)

    def veil(self, memory: Remembrance) -> str | None:
        """Return the text that replaces a filtered trauma, or None if the situation triggers it."""
        if not (memory.is_trauma and self.viewpoint.traits.trauma_filter):
            return None
        if (reaction := self.to(memory)).triggers:
            return None
        phrases = language(self.reworder.language).phrases["context"]
        return str(phrases["veiled"].format(reaction.effects)).strip()

    @cached_property
    def _situation(self) -> TriggerMatcher:
        lang = detect(self.text, self.reworder.language)
        there = without_the_absent(self.text, lang)
        mentions = self.directory.names.mentions(there, any_case=there.islower())
        around = {*self.involved, *(mention.thing for mention in mentions)}
        return TriggerMatcher(self.text, lang, (node.handle for node in around))
