from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.base import PageQuery, page_of
from memories import knowledge, tier_lists
from memories.api import inputs, outputs
from memories.api.base import CharacterEndpoint, MomentQuery, RatesTexts
from memories.constants import Tier
from memories.knowledge import Viewpoint
from memories.recall.search import recall
from memories.services import aging_runs, curation, situations
from skills.memory_details import cards_of
from worlds.models import Role


def tiers_of(viewpoint: Viewpoint, tiers: Sequence[Tier] = tuple(Tier)) -> dict[str, Any]:
    shelved = tier_lists.tier_lists_of(viewpoint)
    memories = knowledge.load(viewpoint, tier_lists.at_hand(viewpoint, shelved, *tiers))
    cards = cards_of(viewpoint, memories, shelves=shelved)
    lists = {f"{tier}_term": [card for card in cards if card.memory.tier == tier] for tier in Tier}
    return {**lists, "stats": {"shelves": shelved, "traits": viewpoint.traits}}


class MemoryEndpoint(CharacterEndpoint):
    def memory(self, viewpoint: Viewpoint, memory_id: UUID, status: int = 200) -> Response:
        [card] = cards_of(viewpoint, [knowledge.find(viewpoint, memory_id)])
        return self.answer(outputs.MemorySerializer, card, status)

    def cards(self, shape: Any, viewpoint: Viewpoint, rows: QuerySet[Any]) -> Response:
        return self.page(shape, rows, lambda qs: cards_of(viewpoint, knowledge.load(viewpoint, qs)))


class Memories(RatesTexts, MemoryEndpoint):
    rated_field = "content"
    role_to_read = Role.PLAYER

    @extend_schema(
        operation_id="nodes_memories_list",
        parameters=[inputs.TierQuery],
        responses=outputs.TiersSerializer,
    )
    def get(self, request: Request, slug: str) -> Response:
        """List the memories that the character has at hand in each tier, newest first."""
        only = self.query(inputs.TierQuery).get("tier")
        tiers = tiers_of(self.viewpoint(), [Tier(only)] if only else list(Tier))
        return self.answer(outputs.TiersSerializer, tiers)

    @extend_schema(request=inputs.NewMemorySerializer, responses={201: outputs.MemorySerializer})
    def post(self, request: Request, slug: str) -> Response:
        given = self.body(inputs.NewMemorySerializer)
        memory = curation.add_memory(**self.whose, author=self.user, **given)
        return self.memory(self.latest, memory.atom_id, 201)


class OneMemory(MemoryEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(parameters=[MomentQuery], responses=outputs.MemorySerializer)
    def get(self, request: Request, slug: str, memory_id: UUID) -> Response:
        return self.memory(self.viewpoint(), memory_id)

    @extend_schema(
        parameters=[inputs.OverrideQuery],
        request=inputs.MemoryChangeSerializer,
        responses=outputs.MemorySerializer,
    )
    def put(self, request: Request, slug: str, memory_id: UUID) -> Response:
        """Edit, move or pin a memory. Fields that are left out stay as they are."""
        memory = knowledge.find(self.latest, memory_id)
        edits = {**self.query(inputs.OverrideQuery), **self.body(inputs.MemoryChangeSerializer)}
        if edits.get("content") == memory.content:  # The client sent it back unchanged.
            del edits["content"]
        curation.revise_memory(memory=memory, author=self.user, **edits)
        return self.memory(self.latest, memory_id)

    @extend_schema(parameters=[inputs.ForgetQuery], responses={204: None})
    def delete(self, request: Request, slug: str, memory_id: UUID) -> Response:
        """Have the character forget it. `reason` and `override` may be in the body instead."""
        memory = knowledge.find(self.latest, memory_id)
        given = {**self.query(inputs.ForgetQuery), **self.body(inputs.ForgetSerializer)}
        curation.forget_memory(memory=memory, author=self.user, **given)
        return Response(status=204)


class Restore(MemoryEndpoint):
    @extend_schema(request=None, responses=outputs.MemorySerializer)
    def post(self, request: Request, slug: str, memory_id: UUID) -> Response:
        """Bring a memory back from the archive, pinned."""
        curation.restore_memory(memory=knowledge.find(self.latest, memory_id), author=self.user)
        return self.memory(self.latest, memory_id)


class Transitions(CharacterEndpoint):
    @extend_schema(
        parameters=[MomentQuery, PageQuery], responses=page_of(outputs.TransitionSerializer)
    )
    def get(self, request: Request, slug: str, memory_id: UUID) -> Response:
        viewpoint = self.viewpoint()
        rows = knowledge.history(viewpoint).filter(remembrance=knowledge.find(viewpoint, memory_id))
        return self.page(outputs.TransitionSerializer, rows.select_related("author"))


class MemoryArchive(MemoryEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(parameters=[inputs.ArchiveQuery], responses=page_of(outputs.MemorySerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List the memories that are over a tier's cap, and those that are forgotten."""
        viewpoint, only = self.viewpoint(), self.query(inputs.ArchiveQuery).get("state")
        rows = tier_lists.archive(viewpoint, tier_lists.tier_lists_of(viewpoint), only)
        return self.cards(outputs.MemorySerializer, viewpoint, rows)


class MemoryEvents(MemoryEndpoint):
    @extend_schema(
        parameters=[MomentQuery, PageQuery], responses=page_of(outputs.MemoryEventSerializer)
    )
    def get(self, request: Request, slug: str) -> Response:
        """List each event that reached the character, oldest first, with its memory."""
        viewpoint = self.viewpoint()
        rows = knowledge.known(viewpoint, with_forgotten=True).select_related("atom__event")
        return self.cards(outputs.MemoryEventSerializer, viewpoint, rows.order_by("sequence", "pk"))


class Process(CharacterEndpoint):
    @extend_schema(request=inputs.ProcessSerializer, responses=outputs.ProcessedSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Age this character's memories. The clock stays where it is."""
        given, simulation = self.body(inputs.ProcessSerializer), self.visit.simulation
        until = given.get("current_date")
        if given["preview"]:
            until = aging_runs.settled_present(simulation) if until is None else until
            report = aging_runs.preview(character=self.node, simulation=simulation, until=until)
        else:
            report = aging_runs.process_memories(
                character=self.node, simulation=simulation, until=until, force=given["force"]
            )
        return self.answer(outputs.ProcessedSerializer, {**tiers_of(self.latest), "report": report})


class Recall(CharacterEndpoint):
    role_to_write, only_reads = Role.PLAYER, True

    @extend_schema(request=inputs.RecallSerializer, responses=outputs.RecalledSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Search what the character remembers. This changes nothing."""
        asked, directory = self.body(inputs.RecallSerializer), self.visit.directory
        viewpoint = self.viewpoint(asked)
        found = recall(viewpoint, asked["query"], limit=asked["limit"], directory=directory)
        return self.answer(outputs.RecalledSerializer, {"results": found})


class CurrentSituation(CharacterEndpoint):
    @extend_schema(parameters=[MomentQuery], responses=inputs.SituationSerializer)
    def get(self, request: Request, slug: str) -> Response:
        mind = situations.mind_of(self.node, self.visit.simulation, self.viewpoint().moment)
        return self.answer(inputs.SituationSerializer, mind or {"situation": "", "company": []})

    @extend_schema(request=inputs.SituationSerializer, responses=inputs.SituationSerializer)
    def put(self, request: Request, slug: str) -> Response:
        mind = situations.set_situation(**self.whose, **self.body(inputs.SituationSerializer))
        return self.answer(inputs.SituationSerializer, mind)
