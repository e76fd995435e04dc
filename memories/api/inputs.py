from typing import Any

from rest_framework import serializers

from core import limits
from core.api.base import PageQuery
from core.api.fields import BoundedList, Choice, Fraction, Input, note, words
from memories.api.base import MomentQuery
from memories.constants import Tier
from memories.models import Remembrance
from memories.models.remembrances import CATEGORIES, TIERS
from worlds.api.fields import NodeRef, NodeRefs, StoryTime
from worlds.models import EventType, Node


def one_to_ten(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=10, required=False, **options)


class RemembranceFields(Input):
    confidence = Fraction()
    salience = Fraction()
    behavioral_relevance = Fraction()
    stance = Choice(Remembrance.Stance.values, required=False)


class MemoryFields(RemembranceFields):
    importance = one_to_ten()
    emotional_weight = one_to_ten()
    tags = words()
    involved = NodeRefs(required=False)
    location = NodeRef(Node.Kind.PLACE, source="place", required=False, allow_null=True)
    category = Choice(list(CATEGORIES), required=False)
    triggers = words(limits.NAME)
    effects = note()
    linked_memories = BoundedList(
        child=serializers.UUIDField(),
        source="links",
        max_length=limits.WORDS_PER_LIST,
        required=False,
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        # A serializer already has an attribute named `context`.
        return {**super().get_fields(), "context": note(help_text="Why it mattered.")}


class NewMemorySerializer(MemoryFields):
    content = serializers.CharField(max_length=limits.TEXT)
    tier = Choice(list(TIERS), required=False)
    timestamp = StoryTime(source="story_time", required=False, allow_null=True)
    event_type = Choice(EventType.values, required=False)
    told_by = NodeRef(Node.Kind.CHARACTER, required=False, allow_null=True)
    pinned = serializers.BooleanField(required=False)


class MemoryChangeSerializer(MemoryFields):
    content = serializers.CharField(max_length=limits.TEXT, required=False)
    add_details = serializers.CharField(max_length=limits.TEXT, required=False)
    move_to = Choice([Tier.MEDIUM.value, Tier.LONG.value], required=False)
    pinned = serializers.BooleanField(source="pin", required=False)
    override = serializers.BooleanField(required=False, help_text="Changes a long-term memory.")


class OverrideQuery(serializers.Serializer):
    override = serializers.BooleanField(required=False, help_text="Changes a long-term memory.")


class ForgetQuery(OverrideQuery):
    reason = Choice(list(Remembrance.CHOSEN_REASONS), required=False)


class ForgetSerializer(Input, ForgetQuery):
    pass


class EraseQuery(serializers.Serializer):
    with_entry = serializers.BooleanField(default=False, help_text="Deletes the story entry too.")
    with_beliefs = serializers.BooleanField(
        default=False, help_text="Erases the claims that have cited it too, with their audits."
    )


class ProcessSerializer(Input):
    current_date = StoryTime(
        required=False, allow_null=True, help_text="Default: the clock's time."
    )
    force = serializers.BooleanField(default=False, help_text="Skips the one-hour cache.")
    preview = serializers.BooleanField(default=False, help_text="Reports, and changes nothing.")


class TierQuery(MomentQuery):
    tier = Choice(list(TIERS), required=False, help_text="Leaves the other tiers' lists empty.")


class ArchiveQuery(MomentQuery, PageQuery):
    state = Choice(["archived", "forgotten"], required=False)


class RecallSerializer(Input, MomentQuery):
    query = serializers.CharField(max_length=limits.TEXT)
    limit = serializers.IntegerField(min_value=1, max_value=limits.RECALL_RESULTS, default=10)


class SituationSerializer(Input):
    situation = note(required=True)
    location = NodeRef(Node.Kind.PLACE, source="place", required=False, allow_null=True)
    involved = NodeRefs(Node.Kind.CHARACTER, source="company", required=False)


class NewHolderSerializer(RemembranceFields):
    character = NodeRef(Node.Kind.CHARACTER)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value({"character": data} if isinstance(data, str) else data)


class HoldersSerializer(Input):
    characters = BoundedList(
        child=NewHolderSerializer(), source="holders", max_length=limits.NODES_PER_LIST
    )


class AtomChangeSerializer(Input):
    summary = serializers.CharField(max_length=limits.TEXT, required=False)
    keywords = words()
    involved = NodeRefs(required=False)
    location = NodeRef(Node.Kind.PLACE, source="place", required=False, allow_null=True)


class AtomHomeSerializer(serializers.Serializer):
    world = serializers.CharField(
        max_length=limits.SLUG, required=False, help_text="Needed if you have several."
    )
    simulation = serializers.CharField(max_length=limits.SLUG, required=False)


class NewAtomSerializer(AtomChangeSerializer, AtomHomeSerializer):
    summary = serializers.CharField(max_length=limits.TEXT)
    event = serializers.CharField(
        max_length=limits.TEXT, required=False, help_text="What happened. Default: the summary."
    )
    characters = BoundedList(
        child=NewHolderSerializer(),
        source="holders",
        max_length=limits.NODES_PER_LIST,
        required=False,
    )
    timestamp = StoryTime(source="story_time", required=False, allow_null=True)
    tier = Choice(list(TIERS), required=False)
    importance = one_to_ten()
    emotional_weight = one_to_ten()
    tags = words()
