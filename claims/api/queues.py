"""API views for the conflicts and proposals that wait for a decision."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from claims import beliefs
from claims.api import serializers as shapes
from claims.models import Conflict, Proposal
from claims.services import conflicts, proposals
from core.api.base import page_of
from core.api.errors import invalid
from core.error_responses import as_json
from core.errors import Refusal
from worlds.access import Visit
from worlds.api.base import EntryEndpoint, VisitEndpoint, WorldEndpoint


class Conflicts(WorldEndpoint):
    @extend_schema(parameters=[shapes.ConflictQuery], responses=page_of(shapes.ConflictSerializer))
    def get(self, request: Request, slug: str) -> Response:
        asked, rows = self.query(shapes.ConflictQuery), self.visit.simulation.conflicts.all()
        rows = rows.filter(choice="") if asked["state"] == "open" else rows.exclude(choice="")
        if "observer" in asked:
            rows = rows.filter(observer=asked["observer"])
        rows = beliefs.with_sides(rows).select_related("resolved_by")
        return self.page(shapes.ConflictSerializer, rows)


class Resolve(VisitEndpoint):
    def find(self, **path: Any) -> Visit:
        visit, self.conflict = self.find_row(Conflict, path["conflict_id"])
        return visit

    @extend_schema(request=shapes.ResolutionSerializer, responses=shapes.ConflictSerializer)
    def post(self, request: Request, conflict_id: UUID) -> Response:
        given = self.body(shapes.ResolutionSerializer)
        resolved = conflicts.resolve_conflict(conflict=self.conflict, author=self.user, **given)
        return self.answer(shapes.ConflictSerializer, resolved)


class Propose(EntryEndpoint):
    @extend_schema(request=shapes.NewProposalsSerializer, responses=shapes.OutcomesSerializer)
    def post(self, request: Request, entry_id: UUID) -> Response:
        """Propose changes of belief for this turn. The valid ones are committed together."""
        batch = self.body(shapes.ProposalBatchSerializer)["proposals"]
        asked = [self.read_proposal(fields) for fields in batch]
        outcomes = proposals.propose(turn=self.turn, asked=asked, author=self.user)
        refused = {"state": Proposal.State.REFUSED, "id": None, "claim_id": None}
        results = [refused | as_json(o) if isinstance(o, Refusal) else o for o in outcomes]
        return self.answer(shapes.OutcomesSerializer, {"results": results})

    def read_proposal(self, fields: Any) -> dict[str, Any] | Refusal:
        try:
            return dict(self.read(shapes.NewProposalSerializer, fields))
        except ValidationError as error:
            return invalid(error)


class Proposals(WorldEndpoint):
    @extend_schema(parameters=[shapes.ProposalQuery], responses=page_of(shapes.ProposalSerializer))
    def get(self, request: Request, slug: str) -> Response:
        state = self.query(shapes.ProposalQuery)["state"]
        rows = self.visit.simulation.proposals.filter(state=state)
        return self.page(shapes.ProposalSerializer, rows.select_related("observer", "subject"))


class Review(VisitEndpoint):
    def find(self, **path: Any) -> Visit:
        visit, self.proposal = self.find_row(Proposal, path["proposal_id"])
        return visit

    @extend_schema(request=shapes.ReviewSerializer, responses=shapes.ProposalSerializer)
    def post(self, request: Request, proposal_id: UUID) -> Response:
        """Approve or reject a held proposal. It is checked again, and may still be refused."""
        given = self.body(shapes.ReviewSerializer)
        reviewed = proposals.review(proposal=self.proposal, author=self.user, **given)
        return self.answer(shapes.ProposalSerializer, reviewed)
