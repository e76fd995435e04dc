from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Max, QuerySet
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.base import page_of
from memories.api.base import CharacterEndpoint, RatesTexts
from memories.knowledge import Viewpoint, find, known, load
from memories.services import aging_runs
from stories import entries
from stories.api import serializers as shapes
from worlds import turns
from worlds.api.base import EntryEndpoint, NodeEndpoint, WorldEndpoint
from worlds.models import Node, Role, Turn
from worlds.turns import Draft


def one_or_many(name: str, serializer: Any) -> PolymorphicProxySerializer:
    return PolymorphicProxySerializer(name, [serializer, serializer(many=True)], None, many=False)


def _reload(turn: Turn) -> Turn:
    return entries.with_memories(turns.with_people(Turn.objects.all())).get(pk=turn.pk)


class Entries(RatesTexts, NodeEndpoint):
    rated_field = "body"
    writes_one_simulation = True
    role_to_read = Role.PLAYER
    kind = Node.Kind.STORY

    @extend_schema(parameters=[shapes.EntryQuery], responses=page_of(shapes.EntrySerializer))
    def get(self, request: Request, slug: str) -> Response:
        if character := self.visit.character:
            viewpoint = Viewpoint.of(self.visit, character)
            rows = known(viewpoint).filter(turn__story=self.node).order_by("sequence")
            return self.page(shapes.RecalledEntrySerializer, rows, partial(load, viewpoint))
        is_live = not self.query(shapes.EntryQuery)["set_aside"]
        return self.page(shapes.EntrySerializer, self.rows().filter(set_aside_at__isnull=is_live))

    @extend_schema(
        request=one_or_many("NewEntries", shapes.NewEntrySerializer),
        responses=dict.fromkeys([200, 201], one_or_many("Entries", shapes.EntrySerializer)),
    )
    def post(self, request: Request, slug: str) -> Response:
        """Write one entry or an array, all or none. 200 means that all were already stored."""
        if is_batch := isinstance(request.data, list):
            options = {"many": True, "allow_empty": False, "max_length": limits.ENTRIES_PER_BATCH}
            given = self.body(shapes.NewEntrySerializer, **options)
        else:
            given = [self.body(shapes.NewEntrySerializer)]
        drafts = [Draft(**fields) for fields in given]
        written = entries.write_entries(
            simulation=self.visit.simulation, story=self.node, drafts=drafts, author=self.user
        )
        stored = self.rows().in_bulk([turn.pk for turn in written.turns])
        shown = self.show(shapes.EntrySerializer, [stored[t.pk] for t in written.turns], many=True)
        return Response(shown if is_batch else shown[0], status=201 if written.new else 200)

    def rows(self) -> QuerySet[Turn]:
        return entries.with_memories(turns.turns_of(self.visit.simulation, self.node))


class EntryDetail(RatesTexts, EntryEndpoint):
    rated_field = "body"

    @extend_schema(responses=shapes.EntrySerializer)
    def get(self, request: Request, entry_id: UUID) -> Response:
        return self.answer(shapes.EntrySerializer, _reload(self.turn))

    @extend_schema(request=shapes.EntryChangeSerializer, responses=shapes.EntrySerializer)
    def patch(self, request: Request, entry_id: UUID) -> Response:
        """Retcon the entry. Everything that was derived from it is updated."""
        edits = self.body(shapes.EntryChangeSerializer)
        entries.revise_entry(turn=self.turn, author=self.user, **edits)
        return self.get(request, entry_id)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, entry_id: UUID) -> Response:
        rows = Turn.objects.filter(pk=self.turn.pk)
        entries.delete_entries(simulation=self.visit.simulation, entries=rows, author=self.user)
        return Response(status=204)


class Tell(CharacterEndpoint):
    writes_one_simulation = False  # It may create a story.

    @extend_schema(request=shapes.TellSerializer, responses={201: shapes.EntrySerializer})
    def post(self, request: Request, slug: str, memory_id: UUID) -> Response:
        """Have the character pass a memory on. It becomes an entry that the listeners are told."""
        given = self.body(shapes.TellSerializer)
        turn = entries.tell(memory=find(self.latest, memory_id), author=self.user, **given)
        return self.answer(shapes.EntrySerializer, _reload(turn), 201)


class Reread(NodeEndpoint):
    is_atomic = False  # It commits in batches, and is safe to repeat.
    kind = Node.Kind.STORY

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, slug: str) -> Response:
        """Derive the story's memories again. Witnesses and manual changes are kept."""
        entries.reread_story(simulation=self.visit.simulation, story=self.node, author=self.user)
        return Response(status=204)


class Clock(WorldEndpoint):
    writes_one_simulation = True
    role_to_read = Role.PLAYER

    @extend_schema(responses=shapes.ClockSerializer)
    def get(self, request: Request, slug: str) -> Response:
        simulation, turn = self.visit.simulation, self.visit.simulation.last_sequence
        if character := self.visit.character:
            remembered = known(Viewpoint.of(self.visit, character)).exclude(turn=None)
            turn = remembered.aggregate(last=Max("sequence", default=0))["last"]
        return self.answer(shapes.ClockSerializer, {"simulation": simulation, "turn": turn})

    @extend_schema(request=shapes.ClockMoveSerializer, responses=shapes.ClockSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Move the story clock, which ages every character."""
        simulation, given = self.visit.simulation, self.body(shapes.ClockMoveSerializer)
        report = aging_runs.move_clock(simulation=simulation, to=given.pop("now"), **given)
        moved = {"counts": report.counts, "rejuvenated": report.rejuvenated}
        clock = {"simulation": simulation, "turn": simulation.last_sequence}
        return self.answer(shapes.ClockSerializer, clock | moved)
