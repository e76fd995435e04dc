from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.text.tokens import count_tokens
from core.api.base import Endpoint, PageQuery, page_of
from core.errors import NotFound
from relations.api import serializers as shapes
from relations.companions import Companionship, companionships, find_relationship, relationships_of
from relations.models import Relationship
from relations.prompt import prompt_block
from relations.services import conversations, sleep
from worlds.api.base import SIMULATION, WORLD


class Relationships(Endpoint):
    allows_world_token = True

    @extend_schema(
        operation_id="relations_list",
        parameters=[PageQuery],
        responses=page_of(shapes.CompanionshipSerializer),
    )
    def get(self, request: Request) -> Response:
        """List your relationships with the assistant and with characters."""
        rows = relationships_of(self.user)
        return self.page(shapes.CompanionshipSerializer, rows, companionships)


class RelationshipEndpoint(Endpoint):
    """The relationship is the caller's own, so even a viewer of the world may write to it."""

    shared_parameters = [WORLD, SIMULATION]
    allows_world_token = True

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.relationship = self.find()
        if self.relationship.character is None:
            self.require_whole_account()

    def find(self) -> Relationship:
        where = {name: self.request.query_params.get(name) for name in ("world", "simulation")}
        return find_relationship(self.user, self.kwargs["counterpart"], **where)

    @property
    def now(self) -> Companionship:
        return Companionship(self.find())

    def standing(self) -> Response:
        return self.answer(shapes.CompanionshipSerializer, self.now)

    def entries(self) -> list[dict[str, Any]]:
        now = self.now
        count = len(now.conversations)
        return [
            {"conversation": row, "step": step, "source": row.source, "session_count": count}
            for row, step in zip(now.conversations, now.course.steps, strict=True)
        ]

    def entry(self, session_id: str) -> dict[str, Any]:
        for entry in self.entries():
            if entry["conversation"].session_id == session_id:
                return entry
        raise NotFound


class Vector(RelationshipEndpoint):
    @extend_schema(responses=shapes.CompanionshipSerializer)
    def get(self, request: Request, counterpart: str) -> Response:
        """Return the relationship's state. The counterpart is `assistant` or a character."""
        return self.standing()


class OneRelationship(Vector):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, counterpart: str) -> Response:
        """Start afresh, with no conversations and no layers. The assistant's chats go too."""
        is_assistant = self.relationship.character is None
        conversations.delete_relationship(relationship=self.relationship, with_chats=is_assistant)
        return Response(status=204)


class MemorySave(RelationshipEndpoint):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method == "POST":  # The model runs here, before any transaction begins.
            given = self.body(shapes.NewConversationSerializer)
            self.prepared = conversations.prepare(self.relationship, **given)

    @extend_schema(
        request=shapes.NewConversationSerializer,
        responses=dict.fromkeys([200, 201], shapes.ConversationSerializer),
    )
    def post(self, request: Request, counterpart: str) -> Response:
        """Save a conversation as messages or signals. A known one is replaced, and answers 200."""
        saved = conversations.save_prepared(relationship=self.relationship, prepared=self.prepared)
        entry = self.entry(saved.conversation.session_id)
        return self.answer(shapes.ConversationSerializer, entry, 201 if saved.is_new else 200)


class Conversations(MemorySave):
    @extend_schema(
        operation_id="relations_sessions_list",
        parameters=[PageQuery],
        responses=page_of(shapes.ConversationSerializer),
    )
    def get(self, request: Request, counterpart: str) -> Response:
        return self.page(shapes.ConversationSerializer, self.entries())


class OneConversation(RelationshipEndpoint):
    @extend_schema(responses=shapes.ConversationSerializer)
    def get(self, request: Request, counterpart: str, session_id: str) -> Response:
        return self.answer(shapes.ConversationSerializer, self.entry(session_id))

    @extend_schema(request=shapes.RescoreSerializer, responses=shapes.ConversationSerializer)
    def put(self, request: Request, counterpart: str, session_id: str) -> Response:
        """Rescore the conversation. Without `signals`, its transcript is estimated again."""
        given = self.body(shapes.RescoreSerializer)
        conversations.rescore(conversation=self.entry(session_id)["conversation"], **given)
        return self.get(request, counterpart, session_id)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, counterpart: str, session_id: str) -> Response:
        """Delete the conversation. The vector is replayed without it, and its quotes are removed.

        A chat with the assistant that it is a copy of goes too.
        """
        conversation = self.entry(session_id)["conversation"]
        is_assistant = self.relationship.character is None
        conversations.delete_conversation(conversation=conversation, with_chat=is_assistant)
        return Response(status=204)


class Sleep(RelationshipEndpoint):
    @extend_schema(request=None, responses=shapes.CompanionshipSerializer)
    def post(self, request: Request, counterpart: str) -> Response:
        """Condense the conversations into the three layers now."""
        sleep.sleep(relationship=self.relationship)
        return self.standing()


class LayerVersions(RelationshipEndpoint):
    @extend_schema(parameters=[PageQuery], responses=page_of(shapes.LayersVersionSerializer))
    def get(self, request: Request, counterpart: str) -> Response:
        """List every version of the layers, the current one first."""
        return self.page(shapes.LayersVersionSerializer, self.now.versions)

    @extend_schema(request=shapes.LayersSerializer, responses=shapes.CompanionshipSerializer)
    def patch(self, request: Request, counterpart: str) -> Response:
        """Edit the layers. Sleep keeps the lines that you write."""
        sleep.edit_layers(relationship=self.relationship, **self.body(shapes.LayersSerializer))
        return self.standing()


class RestoreLayers(RelationshipEndpoint):
    @extend_schema(request=None, responses=shapes.CompanionshipSerializer)
    def post(self, request: Request, counterpart: str, version: int) -> Response:
        sleep.restore_layers(relationship=self.relationship, version=version)
        return self.standing()


class RelationshipPrompt(RelationshipEndpoint):
    @extend_schema(responses=shapes.PromptSerializer)
    def get(self, request: Request, counterpart: str) -> Response:
        """Return the relationship and your profile, as text for a system prompt."""
        text = prompt_block(self.now)
        return self.answer(shapes.PromptSerializer, {"text": text, "tokens": count_tokens(text)})
