from uuid import UUID

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.encoders.progress import running as running_downloads
from core import embedder, jobs, notifications, progress
from core.api.base import Endpoint, PageQuery, page_of
from core.embedder import EmbedderState
from core.llm import connection
from core.models import Notification


class NotificationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Notification
        fields = ["id", "text", "url", "is_read", "created_at"]


class ModelDownloadSerializer(serializers.Serializer):
    model = serializers.CharField()
    done = serializers.IntegerField(help_text="In bytes.")
    total = serializers.IntegerField(help_text="In bytes.")


class StatusSerializer(serializers.Serializer):
    pending_jobs = serializers.IntegerField(help_text="The caller's, queued or running.")
    failed_jobs = serializers.IntegerField(
        help_text="The caller's that were given up in the last week, and not made good since."
    )
    embedder = serializers.CharField(allow_null=True, help_text="Null when off or unavailable.")
    embedder_state = serializers.ChoiceField([state.value for state in EmbedderState])
    embedder_detail = serializers.CharField()
    downloads = ModelDownloadSerializer(many=True, help_text="Local models being downloaded now.")
    model_troubles = serializers.ListField(
        child=serializers.CharField(), help_text="What is wrong with any local model."
    )
    llm = serializers.CharField(
        allow_null=True, help_text="The language model's name, if one is connected."
    )


class Status(Endpoint):
    allows_world_token = True

    @extend_schema(responses=StatusSerializer)
    def get(self, request: Request) -> Response:
        """Return how many jobs are pending or have failed, and which models are available."""
        state = embedder.state()
        usable = state in {embedder.EmbedderState.LOADING, embedder.EmbedderState.READY}
        status = {
            "pending_jobs": jobs.pending_count(self.user),
            "failed_jobs": jobs.failed_count(self.user),
            "embedder": settings.EMBEDDER if usable else None,
            "embedder_state": state,
            "embedder_detail": embedder.explain(state),
            "downloads": running_downloads(),
            "model_troubles": embedder.troubles(),
            "llm": server.model if (server := connection.current()) else None,
        }
        return self.answer(StatusSerializer, status)


class Notifications(Endpoint):
    @extend_schema(parameters=[PageQuery], responses=page_of(NotificationSerializer))
    def get(self, request: Request) -> Response:
        return self.page(NotificationSerializer, self.user.notifications.all())


class NotificationsRead(Endpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        notifications.mark_read(user=self.user)
        return Response(status=204)


class ProgressSerializer(serializers.Serializer):
    step = serializers.CharField()
    done = serializers.IntegerField()
    total = serializers.IntegerField(help_text="0 before the request has begun, and after it ends.")


class Progress(Endpoint):
    allows_world_token = True

    @extend_schema(responses=ProgressSerializer)
    def get(self, request: Request, watch: UUID) -> Response:
        """Return the progress of the request that was sent with `?progress=` and this id."""
        return self.answer(ProgressSerializer, progress.of(watch))
