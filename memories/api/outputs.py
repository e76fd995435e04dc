import uuid
from typing import Any

from rest_framework import serializers

from analysis.tags import TRAUMA
from core.api.fields import Choice
from memories.aging import Fate
from memories.details import MemoryDetails
from memories.models import Remembrance, Transition
from memories.models.dispositions import TRAITS
from memories.models.remembrances import TIERS
from memories.recall.search import Recollection
from worlds.api.fields import Blankable, NodeRef, NodeRefs, StoryTime
from worlds.models import EventType

FATES = [fate.value for fate in Fate]


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class RememberedSerializer(serializers.Serializer):
    """What a memory says and where it came from."""

    id = serializers.UUIDField(source="memory.atom_id")
    content = serializers.CharField(source="memory.content")
    tier = Choice(list(TIERS), source="memory.tier")
    timestamp = StoryTime(source="memory.learned_at")
    chapter = serializers.SerializerMethodField(
        help_text="In a story without dates, the chapter or scene. The timestamp then only orders."
    )
    importance = serializers.IntegerField(source="memory.importance")
    location = NodeRef(source="memory.place", allow_null=True)
    involved = NodeRefs(source="memory.involved")
    tags = texts(source="memory.tags")
    event_type = Choice(EventType.values, source="memory.event_type")
    told_by = NodeRef(source="memory.told_by", allow_null=True)
    confidence = serializers.FloatField(source="memory.confidence")
    entry_id = serializers.UUIDField(source="memory.turn_id", allow_null=True)
    external_id = Blankable(source="memory.external_id")

    def get_chapter(self, instance: Any) -> str | None:
        visit, memory = self.context["visit"], instance.memory
        found = visit.chapters.at(memory.sequence, memory.learned_at)
        return found.label(visit.simulation.world.language) if found else None


class MarkSerializer(serializers.Serializer):
    trait = Choice(list(TRAITS))
    cause = Blankable(help_text="The quality, topic or state by which it acted.")


class MemorySerializer(RememberedSerializer):
    traits = MarkSerializer(many=True, source="marks", help_text="The traits that touched it.")
    undistorted = serializers.CharField(
        source="memory.undistorted",
        allow_null=True,
        help_text="The text before a trait blurred it.",
    )
    skills = texts(help_text="The skills that it shows being learned or used.")
    original_details = serializers.CharField(source="memory.full_text")
    emotional_weight = serializers.IntegerField(source="memory.emotional_weight")
    decay_at = StoryTime(source="step.due_at", allow_null=True)
    fate = Choice(FATES, source="step.fate", allow_null=True, help_text="What happens at decay_at.")
    linked_memories = serializers.ListField(child=serializers.UUIDField(), source="linked")
    category = Blankable(source="memory.category")
    triggers = texts(source="memory.triggers")
    effects = serializers.CharField(source="memory.effects")
    standing = serializers.BooleanField(
        source="memory.is_standing", help_text="Common knowledge, or a faction's."
    )
    origin_id = serializers.UUIDField(
        source="memory.atom.origin_id", help_text="The same in every fork."
    )
    made_by = Choice(["rules", "model", "author"], source="memory.made_by")
    by_model = texts(source="memory.by_model", help_text="The fields that a language model made.")
    immutable = serializers.BooleanField(source="memory.is_immutable")
    pinned = serializers.BooleanField(source="memory.pinned")
    state = Choice(["at_hand", "archived", "forgotten"], source="shelf")
    reason = Blankable(source="memory.reason", help_text="Why it was forgotten.")
    salience = serializers.FloatField(source="memory.salience")
    behavioral_relevance = serializers.FloatField(source="memory.behavioral_relevance")
    stance = Choice(Remembrance.Stance.values, source="memory.stance")

    def get_fields(self) -> dict[str, serializers.Field]:
        why = serializers.CharField(source="memory.context", help_text="Why it mattered.")
        return {**super().get_fields(), "context": why}


class StatsSerializer(serializers.Serializer):
    total_memories = serializers.IntegerField(source="shelves.total_memories")
    memory_quality = serializers.CharField(source="traits.memory_quality")
    oldest_memory = StoryTime(source="shelves.oldest_memory", allow_null=True)
    at_hand = serializers.DictField(child=serializers.IntegerField(), source="shelves.counts")
    archived = serializers.IntegerField(source="shelves.archived")
    forgotten = serializers.IntegerField(source="shelves.forgotten")


class TiersSerializer(serializers.Serializer):
    short_term = MemorySerializer(many=True)
    medium_term = MemorySerializer(many=True)
    long_term = MemorySerializer(many=True)
    stats = StatsSerializer()


class ChangeSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="memory_id")
    kind = Choice(FATES)
    from_tier = Choice(list(TIERS))
    to_tier = Choice(list(TIERS))
    timestamp = StoryTime(source="story_time")


class ProcessedSerializer(TiersSerializer):
    current_date = StoryTime(source="report.until")
    cached = serializers.BooleanField(source="report.cached")
    counts = serializers.DictField(child=serializers.IntegerField(), source="report.counts")
    changes = ChangeSerializer(many=True, source="report.changes")


class TransitionSerializer(serializers.Serializer):
    kind = Choice(Transition.Kind.values)
    timestamp = StoryTime(source="story_time")
    sequence = serializers.IntegerField()
    by_hand = serializers.BooleanField()
    author = serializers.CharField(source="author.username", allow_null=True)
    override = serializers.BooleanField()
    before = serializers.DictField()
    after = serializers.DictField()


class MemoryEventSerializer(serializers.Serializer):
    id = serializers.SerializerMethodField()
    node_id = serializers.UUIDField(source="memory.character_id")
    story_id = serializers.UUIDField(source="memory.turn.story_id", allow_null=True)
    entry_id = serializers.UUIDField(source="memory.turn_id", allow_null=True)
    event_timestamp = StoryTime(source="memory.learned_at")
    event_type = Choice(EventType.values, source="memory.event_type")
    raw_event = serializers.CharField(source="memory.atom.event.text")
    processed_memory = MemorySerializer(source="*")
    memory_tier = Choice(list(TIERS), source="memory.tier")
    created_at = serializers.DateTimeField(source="memory.created_at")

    def get_id(self, card: MemoryDetails) -> uuid.UUID:
        return uuid.uuid5(card.memory.atom_id, card.memory.character_id.hex)


class RecollectionSerializer(RememberedSerializer):
    content = serializers.CharField(help_text="The full text, unless a trait hides it.")
    veiled = serializers.BooleanField(source="is_veiled", help_text="By the trauma filter.")
    score = serializers.FloatField(help_text="Comparable within one answer only.")
    reasons = texts()

    def to_representation(self, instance: Recollection) -> dict[str, Any]:
        """Build the result directly, as DRF's fields would take a fifth of a recall's time."""
        memory = instance.memory
        hidden: dict[str, Any] = {"location": None, "involved": [], "tags": [TRAUMA]}
        return {
            "id": str(memory.atom_id),
            "content": instance.content,
            "score": instance.score,
            "reasons": instance.reasons,
            "veiled": instance.is_veiled,
            "tier": memory.tier,
            "timestamp": self.context["visit"].world.calendar.format(memory.learned_at),
            "chapter": self.get_chapter(instance),
            "importance": memory.importance,
            "location": memory.place and memory.place.handle,
            "involved": [node.handle for node in memory.involved],
            "tags": memory.tags,
            "event_type": memory.event_type,
            "told_by": memory.told_by and memory.told_by.handle,
            "confidence": memory.confidence,
            "entry_id": memory.turn_id and str(memory.turn_id),
            "external_id": memory.external_id or None,
        } | (hidden if instance.is_veiled else {})


class RecalledSerializer(serializers.Serializer):
    results = RecollectionSerializer(many=True)


class ReactionSerializer(RememberedSerializer):
    triggers = texts(help_text="Those that the situation fired.")
    effects = serializers.CharField()
    category = Blankable(source="memory.category")
    emotional_weight = serializers.IntegerField(source="memory.emotional_weight")


class ReactionsSerializer(serializers.Serializer):
    results = ReactionSerializer(many=True)


class HolderSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="atom_id")
    character = NodeRef()
    tier = Choice(list(TIERS))
    forgotten = serializers.BooleanField(source="is_forgotten")
    importance = serializers.IntegerField()
    confidence = serializers.FloatField()
    salience = serializers.FloatField()
    behavioral_relevance = serializers.FloatField()
    stance = Choice(Remembrance.Stance.values)

    def to_representation(self, memory: Remembrance) -> dict[str, Any]:
        """Build the result directly, as a batch of entries has one for each witness of each."""
        return {
            "id": str(memory.atom_id),
            "character": memory.character.handle,
            "tier": memory.tier,
            "forgotten": memory.is_forgotten,
            "importance": memory.importance,
            "confidence": memory.confidence,
            "salience": memory.salience,
            "behavioral_relevance": memory.behavioral_relevance,
            "stance": memory.stance,
        }


class AtomSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    origin_id = serializers.UUIDField(help_text="The same in every fork.")
    summary = serializers.CharField()
    keywords = texts()
    embedder = Blankable()
    timestamp = StoryTime(source="event.story_time")
    location = NodeRef(source="place", allow_null=True)
    involved = NodeRefs()
    event_id = serializers.UUIDField()
    event = serializers.CharField(source="event.text")
    entry_id = serializers.UUIDField(source="event.turn_id", allow_null=True)
    characters = HolderSerializer(many=True, source="remembrances")
