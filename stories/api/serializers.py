from typing import Any

from rest_framework import serializers

from core import limits
from core.api.base import PageQuery
from core.api.fields import Choice, Input
from memories.api.outputs import HolderSerializer
from memories.models import Remembrance
from worlds.api.fields import Blankable, NodeRef, NodeRefs, StoryTime
from worlds.models import EventType, Node, Simulation, Turn
from worlds.turns import WITNESS_KINDS


class EntryChangeSerializer(Input):
    body = serializers.CharField(max_length=limits.TEXT, required=False)
    type = Choice(Turn.Type.values, required=False)
    speaker = NodeRef(Node.Kind.CHARACTER, required=False, allow_null=True)
    witnesses = NodeRefs(*WITNESS_KINDS, required=False)
    lie = serializers.BooleanField(
        source="is_lie", required=False, help_text="Only its speaker knows."
    )
    timestamp = StoryTime(source="story_time", required=False)
    scene = serializers.CharField(max_length=limits.NAME, required=False, allow_blank=True)
    location = NodeRef(Node.Kind.PLACE, source="place", required=False, allow_null=True)
    event_type = Choice(EventType.values, required=False, allow_blank=True, allow_null=True)
    importance = serializers.IntegerField(
        min_value=1,
        max_value=10,
        required=False,
        allow_null=True,
        help_text="Default: a model judges it.",
    )

    def validate_event_type(self, value: str | None) -> str:
        return value or ""


class NewEntrySerializer(EntryChangeSerializer):
    body = serializers.CharField(max_length=limits.TEXT)
    retells = serializers.UUIDField(
        required=False, allow_null=True, help_text="The speaker's memory that it passes on."
    )
    type = Choice(
        Turn.Type.values, required=False, help_text="Default: dialog if it has a speaker."
    )
    witnesses = NodeRefs(
        *WITNESS_KINDS, required=False, allow_null=True, help_text="Default: the scene's cast."
    )
    timestamp = StoryTime(source="story_time", required=False, allow_null=True)
    scene = serializers.CharField(
        max_length=limits.NAME, required=False, allow_blank=True, allow_null=True
    )
    external_id = Blankable(
        max_length=limits.NAME,
        required=False,
        help_text="One that this story has is not stored twice.",
    )


class TellSerializer(Input):
    listeners = NodeRefs(*WITNESS_KINDS)
    content = serializers.CharField(
        max_length=limits.TEXT, required=False, help_text="Default: the memory as they have it."
    )
    lie = serializers.BooleanField(
        source="is_lie", required=False, help_text="Default: whether `content` alters it."
    )
    story = NodeRef(Node.Kind.STORY, required=False, help_text="Default: that of the latest entry.")
    timestamp = StoryTime(source="story_time", required=False, allow_null=True)


class EntryQuery(PageQuery):
    set_aside = serializers.BooleanField(
        default=False, help_text="List the lines of a chat that others have replaced instead."
    )


class EntrySerializer(serializers.Serializer):
    id = serializers.UUIDField()
    origin_id = serializers.UUIDField(help_text="The same in every fork.")
    sequence = serializers.IntegerField()
    story = NodeRef()
    body = serializers.CharField()
    type = Choice(Turn.Type.values)
    speaker = NodeRef(allow_null=True)
    witnesses = NodeRefs()
    timestamp = StoryTime(source="story_time")
    scene = Blankable(source="scene.name")
    location = NodeRef(source="place", allow_null=True)
    event_type = Blankable()
    external_id = Blankable()
    importance = serializers.IntegerField(allow_null=True, help_text="Null unless it was stated.")
    retells = serializers.UUIDField(source="telling.source.atom_id", allow_null=True)
    lie = serializers.SerializerMethodField()
    set_aside = serializers.BooleanField(source="is_set_aside")
    memories = HolderSerializer(many=True, source="remembrances")

    def get_lie(self, turn: Turn) -> bool:
        return hasattr(turn, "telling") and turn.telling.is_lie


class RecalledEntrySerializer(EntrySerializer):
    """An entry as a player's character remembers it, built from their memory of it."""

    def to_representation(self, memory: Remembrance) -> dict[str, Any]:
        entry = {
            "id": memory.turn_id,
            "origin_id": memory.turn_id,
            "sequence": memory.sequence,
            "story": memory.turn and memory.turn.story,
            "body": memory.full_text,
            "type": memory.turn and memory.turn.type,
            "speaker": next((n for n in memory.involved if n == memory.atom.speaker), None),
            "witnesses": [memory.character],
            "story_time": memory.learned_at,
            "place": memory.place,
            "event_type": memory.event_type,
            "is_set_aside": False,
            "remembrances": [memory],
        }
        return super().to_representation(entry)


class ClockMoveSerializer(Input):
    now = StoryTime()
    undo_aging = serializers.BooleanField(
        default=False, help_text="Going back, takes back what time did since."
    )


class ClockSerializer(serializers.Serializer):
    clock = Choice(Simulation.Clock.values, source="simulation.clock")
    now = StoryTime(source="simulation.now", allow_null=True)
    turn = serializers.IntegerField(help_text="For a player, the latest that they remember.")
    counts = serializers.DictField(
        child=serializers.IntegerField(), required=False, help_text="What a move did to memories."
    )
    rejuvenated = serializers.IntegerField(
        required=False, help_text="How many memories had their aging undone by a move."
    )
