from collections.abc import Callable
from typing import Any

from django.urls import path
from django.utils.http import parse_etags, quote_etag
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.base import Endpoint, PageQuery, page_of
from core.api.fields import Choice
from core.api.parsers import BoundedJSONParser
from core.errors import Invalid, NotFound
from profiles import schema, services, suggestions, task_context
from profiles.models import tag_of
from profiles.task_context import TaskType

HEADERS = [
    OpenApiParameter(
        "If-Match", location="header", description="A write answers 412 unless this ETag holds."
    ),
    OpenApiParameter(
        "If-None-Match",
        location="header",
        description="A read answers 304 if this ETag holds. With `*`, a write only creates.",
    ),
    OpenApiParameter("ETag", location="header", response=[200]),
]


class MergePatchParser(BoundedJSONParser):
    media_type = "application/merge-patch+json"


class BothProfilesSerializer(serializers.Serializer):
    user = schema.UserProfileSerializer(allow_null=True)
    work = schema.WorkProfileSerializer(allow_null=True)


class TaskChoice(Choice):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(str(data).upper())


class TaskQuery(serializers.Serializer):
    task_type = TaskChoice(TaskType.values)


class TaskContextSerializer(serializers.Serializer):
    router = serializers.DictField(help_text="What is needed to decide what to do.")
    worker = serializers.DictField(help_text="What is needed to do it.")
    always = serializers.DictField(help_text="What holds for every task.")


class ETagEndpoint(Endpoint):
    shared_parameters = HEADERS

    def etags(self, header: str) -> list[str] | None:
        if (given := self.request.headers.get(header)) is None:
            return None
        # A proxy that compresses makes an ETag weak, and some clients drop its quotes.
        return [tag.removeprefix("W/").strip('"') for tag in parse_etags(given) or [given.strip()]]

    def respond_with_etag(self, content: Any) -> Response:
        tag = tag_of(content)
        is_known = self.request.method == "GET" and tag in (self.etags("If-None-Match") or ())
        headers = {"ETag": quote_etag(tag), "Cache-Control": "private, no-cache"}
        return Response(None if is_known else content, 304 if is_known else 200, headers=headers)


class Profiles(ETagEndpoint):
    @extend_schema(responses={200: BothProfilesSerializer, 304: None})
    def get(self, request: Request) -> Response:
        """Return both of your profiles. The ETag of this response can guard a write to either."""
        return self.respond_with_etag(services.profiles_of(self.user))


class OneProfile(ETagEndpoint):
    kind: str
    parser_classes = [BoundedJSONParser, MergePatchParser]

    @property
    def target(self) -> dict[str, Any]:
        only_creates = self.etags("If-None-Match") == [services.ANY]
        expecting = services.Expectation(self.etags("If-Match"), only_creates)
        return {"user": self.user, "kind": self.kind, "expecting": expecting}

    @property
    def content(self) -> Any:
        if self.request.stream is None:  # Otherwise a lost body would wipe the profile.
            raise Invalid(_("Send the profile as a JSON object."), field="request")
        return self.request.data

    def get(self, request: Request) -> Response:
        if (content := services.profiles_of(self.user)[self.kind]) is None:
            raise NotFound(_("You have no such profile yet."))
        return self.respond_with_etag(content)

    def put(self, request: Request) -> Response:
        """Replace the profile in full. A field that is left out gets its default."""
        return self.respond_with_etag(services.save_profile(content=self.content, **self.target))

    def patch(self, request: Request) -> Response:
        """Change the profile. Sections and days merge, lists are replaced, null resets a field."""
        return self.respond_with_etag(services.patch_profile(patch=self.content, **self.target))

    def delete(self, request: Request) -> Response:
        services.delete_profile(**self.target)
        return Response(status=204)


def profile_schema(shape: type[serializers.Serializer]) -> Callable[[Any], Any]:
    return extend_schema_view(
        get=extend_schema(responses={200: shape, 304: None}),
        put=extend_schema(request=shape, responses=shape),
        patch=extend_schema(request=shape, responses=shape),
        delete=extend_schema(responses={204: None}),
    )


@profile_schema(schema.UserProfileSerializer)
class UserProfile(OneProfile):
    kind = "user"


@profile_schema(schema.WorkProfileSerializer)
class WorkProfile(OneProfile):
    kind = "work"


class TaskContext(Endpoint):
    @extend_schema(parameters=[TaskQuery], responses=TaskContextSerializer)
    def get(self, request: Request) -> Response:
        """Return the fields of both profiles that one type of task needs."""
        task = self.query(TaskQuery)["task_type"]
        return Response(task_context.task_context(task_context.facts_of(self.user), task))


class SuggestionSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    field = Choice(list(suggestions.FIELDS))
    value = serializers.CharField()
    quote = serializers.CharField(help_text="The words that it was drawn from.")
    made_by = serializers.CharField(help_text="A language model, or an imported file.")


class Suggestions(Endpoint):
    @extend_schema(parameters=[PageQuery], responses=page_of(SuggestionSerializer))
    def get(self, request: Request) -> Response:
        """List the facts that wait for you to accept or reject them."""
        return self.page(SuggestionSerializer, suggestions.waiting(self.user))


class DecideSuggestion(Endpoint):
    accept = False

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, suggestion_id: int) -> Response:
        suggestions.decide(user=self.user, suggestion_id=suggestion_id, accept=self.accept)
        return Response(status=204)


SUGGESTION = "v1/memories/suggestions/<int:suggestion_id>"
urlpatterns = [
    path("v1/memories/suggestions", Suggestions.as_view()),
    path(f"{SUGGESTION}/accept", DecideSuggestion.as_view(accept=True)),
    path(f"{SUGGESTION}/reject", DecideSuggestion.as_view()),
    path("v1/memories", Profiles.as_view()),
    path("v1/memories/user", UserProfile.as_view()),
    path("v1/memories/work", WorkProfile.as_view()),
    path("v1/memories/context", TaskContext.as_view()),
]
