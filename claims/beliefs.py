"""The one door to what a character believes, now or at an earlier moment."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet, Subquery

from claims.models import Audit, Claim, Conflict, Evidence, Proposal
from memories.knowledge import LATEST, Viewpoint
from memories.models import Remembrance
from worlds.models import Node, Simulation

STATE = [
    "category",
    "statement",
    "normalized_statement",
    "stance",
    "confidence",
    "active",
    "unsupported",
    "version",
]
SIDES = {"supporting_memory_ids": True, "contradicting_memory_ids": False}


@dataclass(frozen=True)
class Belief:
    """A claim with its evidence."""

    claim: Claim
    supporting_memory_ids: list[UUID]
    contradicting_memory_ids: list[UUID]
    in_conflict: bool = False
    is_torn: bool = False  # kept, as a doubt, beside its opposite
    has_lost_evidence: bool = False
    citations: list[Evidence] = field(default_factory=list)

    @property
    def memories_for(self) -> list[Remembrance]:
        return [cited.remembrance for cited in self.citations if cited.supports]

    @property
    def memories_against(self) -> list[Remembrance]:
        return [cited.remembrance for cited in self.citations if not cited.supports]


class Proposed(NamedTuple):
    proposal: Proposal
    memories_for: list[Remembrance]
    memories_against: list[Remembrance]


def claims_of(viewpoint: Viewpoint) -> QuerySet[Any]:
    """Every claim that the character had made by then. `load` gives them as they stood."""
    rows = Claim.objects.filter(simulation=viewpoint.simulation, observer=viewpoint.character)
    if (moment := viewpoint.moment) == LATEST:
        return rows
    earlier = Audit.objects.filter(moment.passed, claim=OuterRef("pk")).order_by("-version")
    return rows.annotate(then=Subquery(earlier.values("after")[:1])).filter(Exists(earlier))


def load(rows: QuerySet[Any]) -> list[Belief]:
    cited = Evidence.objects.select_related(
        "remembrance__atom", "remembrance__turn__story", "remembrance__told_by"
    )
    cited = cited.defer("remembrance__embedding", "remembrance__atom__embedding")
    losses = Audit.objects.filter(claim=OuterRef("pk"), change_type=Audit.Change.EVIDENCE_REMOVED)
    claims = list(
        rows.select_related("observer", "subject", "simulation__world__owner")
        .prefetch_related(Prefetch("citations", cited))
        .annotate(
            has_conflict=in_conflict(),
            has_doubt=in_conflict(Conflict.Choice.KEEP_BOTH),
            has_loss=Exists(losses),
        )
    )
    return [_as_it_stood(claim) if hasattr(claim, "then") else _as_it_is(claim) for claim in claims]


def held(viewpoint: Viewpoint, *, active: bool | None = True, **wanted: Any) -> QuerySet[Any]:
    """Filtered by fields as they stood at the moment."""
    rows = claims_of(viewpoint)
    if active is not None:
        wanted["active"] = active
    if viewpoint.moment != LATEST:
        wanted = {f"then__{name}" if name in STATE else name: v for name, v in wanted.items()}
    return rows.filter(**wanted).order_by(
        "subject__title", "subject", "category", "created_at", "pk"
    )


def about(subject: Node, simulation: Simulation) -> QuerySet[Claim]:
    """For the author, who may see all minds at once."""
    rows = Claim.objects.filter(simulation=simulation, subject=subject, active=True)
    return rows.order_by("observer__title", "observer", "created_at", "pk")


def proposed(proposals: Sequence[Proposal]) -> list[Proposed]:
    """Each proposal with the memories that it cites, as far as they are still there."""
    ids = {pk for proposal in proposals for side in SIDES for pk in getattr(proposal, side)}
    rows = Remembrance.objects.filter(
        atom__in=ids, character__in={p.observer_id for p in proposals}
    )
    holds = {
        (m.character_id, str(m.atom_id)): m
        for m in rows.select_related("atom", "turn__story", "told_by")
    }

    def cited(proposal: Proposal, side: str) -> list[Remembrance]:
        keys = ((proposal.observer_id, pk) for pk in getattr(proposal, side))
        return [holds[key] for key in keys if key in holds]

    return [
        Proposed(proposal, *(cited(proposal, side) for side in SIDES)) for proposal in proposals
    ]


def at_stake_in(conflict: Conflict) -> list[Belief]:
    rows = Claim.objects.filter(pk__in=[claim.pk for claim in conflict.claims])
    return load(rows.order_by("created_at", "pk"))


def conflicts_of(claim: Claim) -> QuerySet[Conflict]:
    return Conflict.objects.filter(Q(first_claim=claim) | Q(second_claim=claim))


def disputed() -> Q:
    """The claims in an open conflict, found from the few conflicts and not the many claims."""
    waiting = Conflict.objects.filter(choice="", first_claim__isnull=False)
    return Q(pk__in=waiting.values("first_claim")) | Q(pk__in=waiting.values("second_claim"))


def in_conflict(choice: str = "") -> Exists:
    """For a query of claims: whether one is in a conflict that is open, or was settled so."""
    either = Q(first_claim=OuterRef("pk")) | Q(second_claim=OuterRef("pk"))
    return Exists(Conflict.objects.filter(either, choice=choice, has_lapsed=False))


def with_sides(conflicts: QuerySet[Conflict]) -> QuerySet[Conflict]:
    return conflicts.select_related(
        "observer",
        "first_claim",
        "second_claim",
        "first_memory__atom",
        "second_memory__atom",
        "simulation__world__owner",
    )


def snapshot(claim: Claim, evidence: Iterable[tuple[UUID, bool]]) -> dict[str, Any]:
    """All of a claim that can change, as an audit keeps it."""
    cited = sorted((str(memory_id), supports) for memory_id, supports in evidence)
    sides = {
        name: [pk for pk, supports in cited if supports == side] for name, side in SIDES.items()
    }
    return {name: getattr(claim, name) for name in STATE} | sides


def _as_it_is(claim: Any) -> Belief:
    citations: Sequence[Evidence] = list(claim.citations.all())
    sides = ([c.remembrance.atom_id for c in citations if c.supports == s] for s in SIDES.values())
    supporting, contradicting = sides
    return Belief(
        claim,
        supporting,
        contradicting,
        claim.has_conflict,
        claim.has_doubt,
        claim.has_loss,
        list(citations),
    )


def _as_it_stood(claim: Any) -> Belief:
    earlier = copy.copy(claim)
    for name in STATE:
        setattr(earlier, name, claim.then[name])
    supporting, contradicting = (list(map(UUID, claim.then[name])) for name in SIDES)
    return Belief(earlier, supporting, contradicting)
