from rest_framework import serializers

from core import limits
from core.api.fields import Input
from core.embedder import State
from core.models import ApiToken, Notification


class NewTokenSerializer(Input):
    name = serializers.CharField(max_length=limits.NAME, default="API client")
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(max_length=4096, trim_whitespace=False)


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "prefix", "created_at", "last_used_at"]


class IssuedTokenSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="token.id")
    name = serializers.CharField(source="token.name")
    token = serializers.CharField(source="secret", help_text="Shown this once.")


class NotificationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Notification
        fields = ["id", "text", "url", "is_read", "created_at"]


class StatusSerializer(serializers.Serializer):
    pending_jobs = serializers.IntegerField(help_text="The caller's, queued or running.")
    embedder = serializers.CharField(allow_null=True, help_text="Null when off or unavailable.")
    embedder_state = serializers.ChoiceField([state.value for state in State])
    embedder_detail = serializers.CharField()
    llm = serializers.CharField(
        allow_null=True, help_text="The language model's name, if one is connected."
    )
