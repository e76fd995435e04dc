from rest_framework import serializers

from core.embedder import State
from core.models import Notification


class NotificationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Notification
        fields = ["id", "text", "url", "is_read", "created_at"]


class StatusSerializer(serializers.Serializer):
    pending_jobs = serializers.IntegerField(help_text="The caller's, queued or running.")
    failed_jobs = serializers.IntegerField(
        help_text="The caller's that were given up in the last week, and not made good since."
    )
    embedder = serializers.CharField(allow_null=True, help_text="Null when off or unavailable.")
    embedder_state = serializers.ChoiceField([state.value for state in State])
    embedder_detail = serializers.CharField()
    llm = serializers.CharField(
        allow_null=True, help_text="The language model's name, if one is connected."
    )
