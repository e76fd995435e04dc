from uuid import UUID

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import embedder, jobs, notifications, progress
from core.api.base import Endpoint, PageQuery, page_of
from core.api.serializers import (
    NotificationSerializer,
    StatusSerializer,
)
from core.llm import connection


class Status(Endpoint):
    is_within_worlds = True

    @extend_schema(responses=StatusSerializer)
    def get(self, request: Request) -> Response:
        """What is still being worked on, and what recall has to work with."""
        state = embedder.state()
        usable = state in {embedder.State.LOADING, embedder.State.READY}
        status = {
            "pending_jobs": jobs.pending_count(self.user),
            "failed_jobs": jobs.failed_count(self.user),
            "embedder": settings.EMBEDDER if usable else None,
            "embedder_state": state,
            "embedder_detail": embedder.explain(state),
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
    is_within_worlds = True

    @extend_schema(responses=ProgressSerializer)
    def get(self, request: Request, watch: UUID) -> Response:
        """How far the request has come that was sent with `?progress=` and this id."""
        return self.answer(ProgressSerializer, progress.of(watch))
