from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from claims import beliefs, invariants
from claims.api import serializers as shapes
from claims.models import Claim
from claims.services import claims
from claims.similar import similar_claims
from core.api.base import PageQuery, page_of
from core.errors import Invalid, NotFound
from memories.api.base import CharacterEndpoint, MomentQuery, moment_asked
from worlds.access import Visit
from worlds.api.base import NodeEndpoint, VisitEndpoint
from worlds.models import Role


def answer_with(endpoint: VisitEndpoint, claim: Claim, status: int = 200) -> Response:
    [belief] = beliefs.load(Claim.objects.filter(pk=claim.pk))
    return endpoint.answer(shapes.ClaimSerializer, belief, status)


class Claims(CharacterEndpoint):
    role_to_read = Role.PLAYER

    @extend_schema(parameters=[shapes.ClaimQuery], responses=page_of(shapes.ClaimSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List what the character believes, ordered by subject."""
        asked = self.query(shapes.ClaimQuery)
        filters = ("subject", "category", "stance", "unsupported")
        wanted = {name: asked[name] for name in filters if name in asked}
        wanted |= {"source__isnull": not asked["formed_itself"]} if "formed_itself" in asked else {}
        active = {"true": True, "false": False, "all": None}[asked["active"]]
        rows = beliefs.held(self.viewpoint(), active=active, **wanted)
        return self.page(shapes.ClaimSerializer, rows, beliefs.load)

    @extend_schema(
        request=shapes.NewClaimSerializer,
        responses=dict.fromkeys([200, 201], shapes.ClaimSerializer),
    )
    def post(self, request: Request, slug: str) -> Response:
        """Make a claim. The answer is 200 if it was merged into an equal claim that existed."""
        given = self.body(shapes.NewClaimSerializer)
        if (subject := self.visit.directory.names.lookup(given.pop("subject"))) is None:
            raise invariants.subject_not_visible()
        claim, is_new = claims.hold_claim(
            simulation=self.visit.simulation,
            observer=self.node,
            subject=subject,
            author=self.user,
            **given,
        )
        return answer_with(self, claim, 201 if is_new else 200)


class ClaimsAbout(NodeEndpoint):
    @extend_schema(parameters=[MomentQuery, PageQuery], responses=page_of(shapes.ClaimSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """List what each character believes about this node."""
        rows = beliefs.about(self.node, self.visit.simulation, moment_asked(self))
        return self.page(shapes.ClaimSerializer, rows, beliefs.load)


class ClaimEndpoint(VisitEndpoint):
    def find(self, **path: Any) -> Visit:
        visit, self.claim = self.find_row(Claim, path["claim_id"])
        return visit


class OneClaim(ClaimEndpoint):
    @extend_schema(parameters=[MomentQuery], responses=shapes.ClaimSerializer)
    def get(self, request: Request, claim_id: UUID) -> Response:
        rows = beliefs.as_of(Claim.objects.filter(pk=self.claim.pk), moment_asked(self))
        if not (found := beliefs.load(rows)):
            raise NotFound
        return self.answer(shapes.ClaimSerializer, found[0])

    @extend_schema(request=shapes.ClaimChangeSerializer, responses=shapes.ClaimSerializer)
    def patch(self, request: Request, claim_id: UUID) -> Response:
        """Edit a claim. A list of evidence replaces that side. A stale `version` answers 409."""
        edits = self.body(shapes.ClaimChangeSerializer)
        return answer_with(self, claims.revise_claim(claim=self.claim, author=self.user, **edits))

    @extend_schema(parameters=[shapes.DeletionQuery], responses={204: None})
    def delete(self, request: Request, claim_id: UUID) -> Response:
        """Deactivate the claim, which keeps its history readable, or `erase` it for good."""
        seen = self.query(shapes.DeletionQuery)
        if seen.pop("erase"):
            claims.erase_claim(claim=self.claim)
        else:
            claims.set_active(claim=self.claim, active=False, author=self.user, **seen)
        return Response(status=204)


class Audits(ClaimEndpoint):
    @extend_schema(parameters=[MomentQuery, PageQuery], responses=page_of(shapes.AuditSerializer))
    def get(self, request: Request, claim_id: UUID) -> Response:
        """List every change of the claim, oldest first."""
        rows = self.claim.audits.filter(moment_asked(self).passed)
        return self.page(shapes.AuditSerializer, rows.select_related("author"))


class SimilarClaims(ClaimEndpoint):
    @extend_schema(responses=page_of(shapes.SimilarSerializer))
    def get(self, request: Request, claim_id: UUID) -> Response:
        """List the observer's other claims that may say the same."""
        found = similar_claims(self.claim, self.visit.directory)
        results = self.show(shapes.SimilarSerializer, found, many=True)
        return Response({"results": results, "next": None})


class Merge(ClaimEndpoint):
    @extend_schema(request=shapes.MergeSerializer, responses=shapes.ClaimSerializer)
    def post(self, request: Request, claim_id: UUID) -> Response:
        wanted = set(self.body(shapes.MergeSerializer)["claim_ids"])
        others = list(self.visit.simulation.claims.filter(pk__in=wanted))
        if len(others) < len(wanted):
            detail = _("This simulation has no such claim.")
            raise Invalid(detail, code="unknown_claim", field="claim_ids")
        merged = claims.merge_claims(into=self.claim, others=others, author=self.user)
        return answer_with(self, merged)
