"""Reads a user's relationships. Every reader goes through here."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Max, QuerySet

from analysis.text.language import CODES, language_named
from core.models import User
from profiles.schema import Content
from profiles.task_context import facts_of
from relations.models import ASSISTANT, Conversation, Layers, Relationship
from relations.vector import VectorHistory
from worlds import access
from worlds.access import Visit
from worlds.models import Node, Simulation
from worlds.slugs import normal_slug

SLEEP_AFTER = 5  # conversations


def relationship_with(
    user: User, visit: Visit | None = None, character: Node | None = None
) -> Relationship:
    """Return the relationship with the assistant or a character. A new one is not saved yet."""
    parties = {"user": user, "simulation": visit and visit.simulation, "character": character}
    found = Relationship.objects.filter(**parties).first() or Relationship()
    for name, party in parties.items():
        setattr(found, name, party)
    return found


def find_relationship(
    user: User, counterpart: str, *, world: str | None = None, simulation: str | None = None
) -> Relationship:
    """Find a relationship by `assistant` or a character's slug. A world implies a character.

    Its own id still finds it when the user has left the character's world.
    """
    with suppress(ValueError, Relationship.DoesNotExist):
        return relationships_of(user).get(pk=UUID(counterpart))
    if normal_slug(counterpart) == ASSISTANT and not world:
        return relationship_with(user)
    visit, node = access.find_node(
        user, normal_slug(counterpart), world=world, simulation=simulation or Simulation.MAIN
    )
    return relationship_with(user, visit, access.of_kind(node, Node.Kind.CHARACTER))


def relationships_of(user: User) -> QuerySet[Relationship]:
    rows = user.relationships.select_related("character", "simulation__world__owner")
    return rows.filter(simulation__world=user.confined_to) if user.confined_to else rows


@dataclass(frozen=True)
class Companionship:
    """A relationship with its conversations, vector and layers, which are loaded on demand."""

    relationship: Relationship
    until_last_sleep: bool = False

    @cached_property
    def conversations(self) -> list[Conversation]:
        rows = Conversation.objects.filter(relationship=self.relationship).defer("messages")
        slept = rows.filter(pk__lte=self.relationship.slept_through)
        return list(slept if self.until_last_sleep else rows)

    @cached_property
    def course(self) -> VectorHistory:
        return VectorHistory([conversation.scoring for conversation in self.conversations])

    @property
    def versions(self) -> QuerySet[Layers]:
        return Layers.objects.filter(relationship=self.relationship)

    @cached_property
    def layers(self) -> Layers:
        return self.versions.first() or Layers()

    @property
    def until_sleep(self) -> int:
        awake = sum(c.pk > self.relationship.slept_through for c in self.conversations)
        return max(0, SLEEP_AFTER - awake)

    @cached_property
    def facts(self) -> Content:
        return facts_of(self.relationship.user)

    @property
    def language(self) -> str:
        """Return the language of the character's world, or else the one in the user's profile."""
        if simulation := self.relationship.simulation:
            return simulation.world.language
        return language_named(self.facts["language"] or "") or CODES[0]


def companionships(relationships: Iterable[Relationship]) -> list[Companionship]:
    """Load the conversations and layers of several relationships together, for a list."""
    found = [Companionship(relationship) for relationship in relationships]
    ids = [now.relationship.pk for now in found]
    saved = defaultdict(list)
    for conversation in Conversation.objects.filter(relationship__in=ids).defer("messages"):
        saved[conversation.relationship_id].append(conversation)
    versions = Layers.objects.filter(relationship__in=ids).values("relationship")
    newest = versions.annotate(newest=Max("pk")).values("newest")
    layers = {row.relationship_id: row for row in Layers.objects.filter(pk__in=newest)}
    for now, pk in zip(found, ids, strict=True):
        now.__dict__.update(conversations=saved[pk], layers=layers.get(pk) or Layers())
    return found
