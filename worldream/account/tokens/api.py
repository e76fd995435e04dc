from typing import Any

from django.contrib.auth import authenticate
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import AllowAny, BasePermission, IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits, tokens
from core.api.base import Endpoint, PageQuery, page_of
from core.api.fields import Input
from core.models import ApiToken
from worlds import access


class NewTokenSerializer(Input):
    name = serializers.CharField(max_length=limits.NAME, default="API client")
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(max_length=4096, trim_whitespace=False)
    read_only = serializers.BooleanField(default=False)  # type: ignore[assignment]
    world = serializers.CharField(
        max_length=limits.SLUG, required=False, help_text="The one that it opens, by slug or id."
    )
    expires_at = serializers.DateTimeField(required=False, allow_null=True)


class TokenSerializer(serializers.ModelSerializer):
    world = serializers.UUIDField(source="world_id", allow_null=True)

    class Meta:
        model = ApiToken
        fields = [
            *("id", "name", "prefix", "read_only", "world"),
            *("expires_at", "created_at", "last_used_at"),
        ]


class IssuedTokenSerializer(TokenSerializer):
    token = serializers.SerializerMethodField(help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]

    def get_token(self, token: ApiToken) -> str:
        return str(self.context["secret"])


class Tokens(Endpoint):
    def get_authenticators(self) -> list[Any]:
        """Skip authentication for a sign-in, whose client may still send an expired token."""
        return [] if self._is_signing_in else super().get_authenticators()

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    def get_permissions(self) -> list[BasePermission]:
        return [AllowAny() if self._is_signing_in else IsAuthenticated()]

    @property
    def _is_signing_in(self) -> bool:
        return self.request is not None and self.request.method == "POST"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self._is_signing_in:
            self.given = self.body(NewTokenSerializer)
            credentials = {name: self.given.pop(name) for name in ("username", "password")}
            # The login throttle marks Django's own request, which its middleware reads afterwards.
            if (user := authenticate(request._request, **credentials)) is None:
                raise AuthenticationFailed(_("The name or the password is wrong."))
            request.user = user

    def request_identity(self) -> Any:
        return self.given  # It omits the password, which the record must not help to guess.

    @extend_schema(parameters=[PageQuery], responses=page_of(TokenSerializer))
    def get(self, request: Request) -> Response:
        return self.page(TokenSerializer, self.user.tokens.all())

    @extend_schema(auth=[], request=NewTokenSerializer, responses={201: IssuedTokenSerializer})
    def post(self, request: Request) -> Response:
        """Trade a name and password for a token, as a mobile client does when it signs in."""
        world = self.given.pop("world", None)
        world_id = access.find_world(self.user, world).pk if world else None
        token, secret = tokens.issue_token(user=self.user, world_id=world_id, **self.given)
        return Response(IssuedTokenSerializer(token, context={"secret": secret}).data, status=201)


class TokenDetail(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, token_id: int) -> Response:
        tokens.revoke_token(user=self.user, token_id=token_id)
        return Response(status=204)
