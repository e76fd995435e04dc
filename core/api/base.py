from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, cast

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from core import limits
from core.api import idempotency
from core.errors import Forbidden
from core.models import ApiToken, User


class PageQuery(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=limits.PAGE_SIZE, default=100)
    offset = serializers.IntegerField(min_value=0, max_value=2**31, default=0)


@cache
def page_of(item: type[serializers.Serializer]) -> serializers.Serializer:
    """Return the schema of one page of `item`."""
    return inline_serializer(
        item.__name__.removesuffix("Serializer") + "Page",
        {"results": item(many=True), "next": serializers.URLField(allow_null=True)},
    )


class IgnoreAcceptHeader(DefaultContentNegotiation):
    """Ignores `Accept`, so that a client that asks for a file or a stream gets errors as JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    """A route that reads its input, calls one service or query, and serializes the result."""

    only_reads = False  # If True, its POST only reads, so a read-only token may call it.
    is_atomic = True  # Its write fits in one transaction, which `Idempotency-Key` needs.
    allows_world_token = False  # If True, a token that is confined to one world may call it.

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().setup(request, *args, **kwargs)
        if idempotency.HEADER in request.headers and self.honours_keys():
            self.post: Callable[..., Any] = partial(self._post_once, self.post)

    @classmethod
    def honours_keys(cls) -> bool:
        return hasattr(cls, "post") and cls.is_atomic and not cls.only_reads

    def _post_once(self, post: Callable[..., Response], request: Request, **path: Any) -> Response:
        return idempotency.run_once(
            partial(post, request, **path),
            user=self.user,
            key=request.headers[idempotency.HEADER],
            identity=self.request_identity(),
        )

    def request_identity(self) -> Any:
        """Return the values that tell a repeated request from a different one."""
        query = {name: value for name, value in self.request.GET.lists() if name != "progress"}
        return [self.request.path, query, self.request.data]

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not request.auth:
            return
        if self.is_read_only and not (request.method in SAFE_METHODS or self.only_reads):
            raise Forbidden(_("This token is read-only."), code="read_only_token")
        if not self.allows_world_token:
            self.require_whole_account()

    @property
    def is_read_only(self) -> bool:
        return isinstance(token := self.request.auth, ApiToken) and token.read_only

    def require_whole_account(self) -> None:
        if self.user.confined_to:
            raise Forbidden(_("This token opens one world only."), code="confined_token")

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def get_serializer_context(self) -> dict[str, Any]:
        return {}

    def body(self, shape: type[serializers.Serializer], **options: Any) -> Any:
        return self.read(shape, self.request.data, **options)

    def query(self, shape: type[serializers.Serializer]) -> Any:
        return self.read(shape, self.request.query_params.dict())

    def read(self, shape: type[serializers.Serializer], data: Any, **options: Any) -> Any:
        serializer = shape(data=data, context=self.get_serializer_context(), **options)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def show(self, shape: type[serializers.Serializer], value: Any, **options: Any) -> Any:
        return shape(value, context=self.get_serializer_context(), **options).data

    def answer(
        self, shape: type[serializers.Serializer], value: Any, status: int = 200
    ) -> Response:
        return Response(self.show(shape, value), status=status)

    def page_url(self, offset: int) -> str:
        return replace_query_param(self.request.build_absolute_uri(), "offset", offset)

    def page(
        self,
        shape: type[serializers.Serializer],
        rows: QuerySet | Sequence[Any],
        load: Callable[[Any], Sequence[Any]] = list,
    ) -> Response:
        window = self.query(PageQuery)
        limit, end = window["limit"], window["offset"] + window["limit"]
        found = load(rows[window["offset"] : end + 1])  # The extra row shows that a page follows.
        results = self.show(shape, found[:limit], many=True)
        next_url = self.page_url(end) if len(found) > limit else None
        return Response({"results": results, "next": next_url})
