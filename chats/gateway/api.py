"""OpenAI's API. A model is `world/character`, `world~simulation/character` or `assistant`."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any

from django.http import HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from characters.context import DEFAULT_TOKENS
from chats.gateway.exchange import Exchange
from chats.gateway.messages import CHAT_ROLES
from chats.models import Persona
from chats.personas import assistant_of
from core import limits
from core.api.base import Endpoint, IgnoreAcceptHeader
from core.database import release_connection
from core.error_responses import as_json, as_openai, outages_as_refusals
from core.errors import Invalid, NotFound, Refusal
from core.llm import connection, relay
from core.llm.client import Call
from core.text.messages import text_of
from relations.models import ASSISTANT
from worlds import access
from worlds.access import Visit
from worlds.models import Node, Role, Simulation
from worlds.slugs import normal_slug

ROLES = [*CHAT_ROLES, "tool", "function"]
MODEL_FIELDS = {"object": "model", "created": 0, "owned_by": "worldream"}


class Messages(serializers.Field):
    """Validates a list of messages by hand, as nested serializers are too slow for a long chat."""

    def to_internal_value(self, data: Any) -> Any:
        if not (isinstance(data, list) and 0 < len(data) <= limits.MESSAGES):
            raise serializers.ValidationError(_("Send from 1 to %d messages.") % limits.MESSAGES)
        for position, message in enumerate(data):
            if not isinstance(message, dict) or message.get("role") not in ROLES:
                fault = {"role": [_("Use one of: %s.") % ", ".join(ROLES)]}
            elif not _is_valid_text(text_of(message.get("content"))):
                detail = _("Send up to %d characters of text, or its parts.") % limits.TEXT
                fault = {"content": [detail]}
            else:
                continue
            raise serializers.ValidationError({str(position): fault})
        return data


class CompletionSerializer(serializers.Serializer):
    """A request for a completion. Any other field is passed on to the model's server."""

    model = serializers.CharField(max_length=3 * limits.NAME)
    messages = Messages()
    stream = serializers.BooleanField(default=False, allow_null=True)
    memory_tokens = serializers.IntegerField(
        min_value=1, max_value=limits.CONTEXT_TOKENS, default=DEFAULT_TOKENS
    )


@extend_schema(exclude=True)
class GatewayEndpoint(Endpoint):
    content_negotiation_class = IgnoreAcceptHeader
    allows_world_token = True
    is_atomic = False  # No transaction may span a model call. Matching lines makes retries safe.

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        refusal = response.data
        response.data = as_openai(response.status_code, refusal)
        if response.status_code >= 500:
            response["X-Should-Retry"] = "false"  # The call has already been retried.
        if (detail := refusal["detail"]).isascii() and detail.isprintable():
            response.reason_phrase = detail[: limits.NAME]  # SillyTavern shows only this.
        return response


class Models(GatewayEndpoint):
    def get(self, request: Request) -> Response:
        models = [{"id": name, **MODEL_FIELDS} for name in self._ids()]
        return Response({"object": "list", "data": models})

    def _ids(self) -> Iterator[str]:
        if not self.user.confined_to:
            yield ASSISTANT
        everywhere = list(access.worlds_of(self.user, as_player=True))
        namesakes = Counter(world.slug for world in everywhere)
        editing = self.user.memberships.filter(role=Role.EDITOR).values_list("world", flat=True)
        joined = set(editing.filter(world__in=everywhere))
        own = {world.pk for world in everywhere if world.owner_id == self.user.pk}
        names = {
            world.pk: world.slug if world.pk in own or namesakes[world.slug] == 1 else world.pk
            for world in everywhere
        }
        cast = Node.objects.filter(world__in=own | joined, kind=Node.Kind.CHARACTER)
        for role in ("character", "assistant"):
            cast = cast.exclude(pk__in=Persona.objects.exclude(**{role: None}).values(role))
        rows = cast.order_by("world__slug", "slug").values_list("world", "simulation__slug", "slug")
        for world, run, slug in rows:
            yield f"{names[world]}{'' if run in (None, Simulation.MAIN) else f'~{run}'}/{slug}"


class Completions(GatewayEndpoint):
    def post(self, request: Request) -> HttpResponseBase:
        asked = self.body(CompletionSerializer)
        given: Any = request.data
        try:
            json.dumps(given, ensure_ascii=False).encode()
        except UnicodeError:
            raise Invalid(_("The request holds half of a surrogate pair.")) from None
        server, model = connection.required(), asked["model"]
        visit, character = self._find(model)
        exchange = Exchange(
            visit,
            character,
            memory_tokens=asked["memory_tokens"],
            is_assistant=model == ASSISTANT,
            is_urgent=bool(asked["stream"]),
        )
        messages = exchange.prompt(asked["messages"])
        fields = {name: value for name, value in given.items() if name not in asked}
        call = Call(server, messages, fields, self.user, "gateway")
        if not asked["stream"]:
            exchange.finish()
            # It escapes to ASCII, as a model may stop mid-emoji.
            return JsonResponse(relay.whole(call) | {"model": model})
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        with ExitStack() as deferred:
            deferred.callback(exchange.finish)
            events = _Events(relay.Stream(call), model, deferred.pop_all())
        return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)

    def _find(self, model: str) -> tuple[Visit, Node]:
        if model == ASSISTANT:
            self.require_whole_account()  # The assistant reads the user's profiles.
            return assistant_of(self.user)
        home, _slash, slug = model.partition("/")
        name, _tilde, run = home.partition("~")
        try:
            world = access.find_world(self.user, name)
            visit = access.visit(self.user, world, run or Simulation.MAIN)
            visit.require(Role.EDITOR)
            cast = {node.slug: node for node in visit.directory.of_kind(Node.Kind.CHARACTER)}
            return visit, cast[normal_slug(slug)]
        except (NotFound, KeyError):
            detail = _("There is no model %s. Name world/character, or assistant.") % model
            unknown = Refusal(detail, code="model_not_found")
            unknown.status = NotFound.status
            raise unknown from None


class _Events:
    """Streams server-sent events. `deferred` runs after the first one, or else on closing."""

    def __init__(self, stream: relay.Stream, model: str, deferred: ExitStack) -> None:
        self.stream, self.model, self.deferred = stream, model, deferred

    def close(self) -> None:
        with self.deferred:
            self.stream.close()

    def __iter__(self) -> Iterator[str]:
        with closing(self):
            try:
                with outages_as_refusals():
                    for chunk in self.stream:
                        yield _event(chunk | {"model": self.model})
                        self.deferred.close()
                        release_connection()
            except Refusal as failure:
                yield _event(as_openai(failure.status, as_json(failure)))
        yield "data: [DONE]\n\n"


def _is_valid_text(text: str | None) -> bool:
    return text is not None and "\0" not in text and len(text) <= limits.TEXT


def _event(payload: Mapping[str, Any]) -> str:
    return f"data: {json.dumps(payload)}\n\n"
