from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from characters.context import DEFAULT_TOKENS
from characters.context.api import ContextItemSerializer
from characters.context.items import Item
from chats.sync.matches import CHARACTER, NARRATOR, USER
from claims.beliefs import Belief
from core import limits
from core.api.fields import BoundedList, Choice, Input, note
from memories.models import Remembrance
from worlds.api.fields import NodeRef, NodeRefs

ROLES = {"user": USER, "character": CHARACTER, "narrator": NARRATOR}
WINDOW = 20


def _name(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=limits.NAME, **options)


class MemberSerializer(Input):
    name = _name()
    description = note(help_text="For a character who has none yet.")
    title = _name(required=False, help_text="A new name. `name` stays an alias, so keep using it.")
    away = serializers.BooleanField(required=False, help_text="They hear no new messages.")


class HeardBy(serializers.DictField):
    def to_internal_value(self, data: Any) -> dict[str, bool]:
        if isinstance(data, dict):
            BoundedList(child=_name(), max_length=limits.NODES_PER_LIST).run_validation(list(data))
        return super().to_internal_value(data)


class SentMessageSerializer(Input):
    role = Choice(list(ROLES))
    text = serializers.CharField(max_length=limits.TEXT, allow_blank=True)
    name = _name(required=False, help_text="Its speaker. In a group, a character's line needs it.")
    heard_by = HeardBy(
        child=serializers.BooleanField(),
        required=False,
        help_text="By name, who did or did not hear it, whatever its text suggests.",
    )


class SentChatSerializer(Input):
    chat = _name(help_text="Your own lasting name for this chat.")
    title = _name(required=False, allow_blank=True, help_text="It names a new scene or fork.")
    user = _name(required=False, help_text="The user's character. Default: your persona.")
    members = BoundedList(
        child=MemberSerializer(),
        max_length=limits.NODES_PER_LIST,
        allow_empty=False,
        help_text="The characters who are in the chat now. Missing ones are created.",
    )
    messages = BoundedList(child=SentMessageSerializer(), max_length=limits.TRANSCRIPT)
    after = _name(
        required=False, help_text="A message's id. `messages` replace all that follow it."
    )
    branch_of = _name(required=False, help_text="The chat that a new one is a branch of.")
    limit = serializers.IntegerField(
        min_value=1, required=False, help_text="Stores at most so many new messages for now."
    )
    detect_language = serializers.BooleanField(
        required=False, help_text="Gives a world that is still empty the chat's language."
    )
    speaker = _name(required=False, help_text="Who is to answer.")
    max_tokens = serializers.IntegerField(
        min_value=1, max_value=limits.CONTEXT_TOKENS, default=DEFAULT_TOKENS
    )
    window = serializers.IntegerField(
        min_value=0, default=WINDOW, help_text="Your prompt has so many of the latest messages."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        is_unsigned = (m["role"] == "character" and "name" not in m for m in attrs["messages"])
        if len(attrs["members"]) > 1 and any(is_unsigned):
            detail = _("In a group, each character's message needs a name.")
            raise serializers.ValidationError({"messages": [detail]})
        return attrs


class TranscriptCharacterSerializer(serializers.Serializer):
    name = serializers.CharField()
    slug = serializers.CharField()


class StoredMessageSerializer(serializers.Serializer):
    id = serializers.CharField()
    witnesses = NodeRefs()
    partly = NodeRefs(help_text="They heard only a part of it.")


class UnheardSerializer(serializers.Serializer):
    position = serializers.IntegerField(help_text="In the whole chat, from 0.")
    instead = serializers.CharField(help_text="The part that was heard. If empty, leave it out.")


class InMindSerializer(ContextItemSerializer):
    text = serializers.CharField(source="line")
    memory = serializers.SerializerMethodField(help_text="Its own words, if it is a memory.")
    pinned = serializers.SerializerMethodField()
    belief = serializers.SerializerMethodField(help_text="Its statement, if it is a belief.")
    version = serializers.SerializerMethodField(help_text="The belief's.")

    def get_memory(self, item: Item) -> str | None:
        return item.source.content if isinstance(item.source, Remembrance) else None

    def get_pinned(self, item: Item) -> bool:
        return isinstance(item.source, Remembrance) and item.source.pinned

    def get_belief(self, item: Item) -> str | None:
        return item.source.claim.statement if isinstance(item.source, Belief) else None

    def get_version(self, item: Item) -> int | None:
        return item.source.claim.version if isinstance(item.source, Belief) else None


class MindSerializer(serializers.Serializer):
    speaker = NodeRef()
    prompt = serializers.CharField(help_text="The context, for your prompt. It may be empty.")
    tokens = serializers.IntegerField()
    included = InMindSerializer(many=True)


class TranscriptSerializer(serializers.Serializer):
    simulation = serializers.CharField()
    url = serializers.CharField(help_text="The page of its story.")
    characters = TranscriptCharacterSerializer(many=True)
    messages = StoredMessageSerializer(many=True, help_text="All that are stored, in order.")
    pending = serializers.IntegerField(help_text="So many were left for another request.")
    unheard = UnheardSerializer(
        many=True,
        allow_null=True,
        help_text="What the speaker did not witness or, without one, what not every member did.",
    )
    mind = MindSerializer(allow_null=True)
