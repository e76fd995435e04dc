from uuid import UUID

from django.conf import settings
from django.contrib.auth import authenticate
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import AllowAny, BasePermission, IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from core import embedder, jobs, notifications, progress, tokens
from core.api.base import Endpoint, PageQuery, page_of
from core.api.serializers import (
    IssuedTokenSerializer,
    NewTokenSerializer,
    NotificationSerializer,
    StatusSerializer,
    TokenSerializer,
)
from core.llm import connection


class Status(Endpoint):
    @extend_schema(responses=StatusSerializer)
    def get(self, request: Request) -> Response:
        """What is still being worked on, and what recall has to work with."""
        state = embedder.state()
        usable = state in {embedder.State.LOADING, embedder.State.READY}
        status = {
            "pending_jobs": jobs.pending_count(self.user),
            "embedder": settings.EMBEDDER if usable else None,
            "embedder_state": state,
            "embedder_detail": embedder.explain(state),
            "llm": server.model if (server := connection.current()) else None,
        }
        return self.answer(StatusSerializer, status)


class Tokens(Endpoint):
    def get_permissions(self) -> list[BasePermission]:
        return [AllowAny() if self.request.method == "POST" else IsAuthenticated()]

    @extend_schema(parameters=[PageQuery], responses=page_of(TokenSerializer))
    def get(self, request: Request) -> Response:
        return self.page(TokenSerializer, self.user.tokens.all())

    @extend_schema(request=NewTokenSerializer, responses={201: IssuedTokenSerializer})
    def post(self, request: Request) -> Response:
        """Trade a name and password for a token, as a mobile client does when it signs in."""
        given = self.body(NewTokenSerializer)
        # The login throttle marks Django's own request, which its middleware reads afterwards.
        user = authenticate(
            request._request, username=given["username"], password=given["password"]
        )
        if user is None:
            raise AuthenticationFailed(_("The name or the password is wrong."))
        issued = tokens.issue_token(user=user, name=given["name"])
        return self.answer(IssuedTokenSerializer, issued, 201)


class Token(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, token_id: int) -> Response:
        tokens.revoke_token(user=self.user, token_id=token_id)
        return Response(status=204)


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
    @extend_schema(responses=ProgressSerializer)
    def get(self, request: Request, watch: UUID) -> Response:
        """How far the request has come that was sent with `?progress=` and this id."""
        return self.answer(ProgressSerializer, progress.of(watch))
