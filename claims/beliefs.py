"""Reads what a character believes, now or at an earlier moment. Every reader goes through here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from uuid import UUID

from django.db import models
from django.db.models import BigIntegerField, Exists, OuterRef, Prefetch, Q, QuerySet, Value
from django.db.models.fields.json import KT

from claims import history
from claims.models import Audit, Claim, Conflict, Evidence, Proposal
from claims.models.audits import SIDES, STATE
from claims.redaction import withheld
from memories.knowledge import Viewpoint, ever_had, prefetch_involved
from memories.models import Remembrance
from memories.redaction import mask
from worlds.directory import Directory
from worlds.models import Node, Simulation
from worlds.moments import LATEST, Moment


@dataclass(frozen=True)
class Belief:
    """A claim with its evidence."""

    claim: Claim
    citations: list[Evidence]
    in_conflict: bool = False
    is_torn: bool = False  # It was kept as a doubt, beside its opposite.
    has_lost_evidence: bool = False  # Only forgetting counts, since a retcon rewrites the past.

    @property
    def memory_ids(self) -> list[UUID]:
        return [cited.remembrance.atom_id for cited in self.citations]

    @property
    def supporting_memory_ids(self) -> list[UUID]:
        return [memory.atom_id for memory in self.memories_for]

    @property
    def contradicting_memory_ids(self) -> list[UUID]:
        return [memory.atom_id for memory in self.memories_against]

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
    """Return the claims that the character had made by then. `load` gives their state then."""
    rows = Claim.objects.filter(simulation=viewpoint.simulation, observer=viewpoint.character)
    if viewpoint.for_player:
        rows = rows.exclude(pk__in=withheld(viewpoint, rows).claims)
    return as_of(rows.annotate(for_player=Value(viewpoint.for_player)), viewpoint.moment)


has_any = ever_had(Claim.objects.all(), "observer")


def load(rows: QuerySet[Any]) -> list[Belief]:
    rows = rows.select_related("observer", "subject", "simulation__world__owner", "source")
    rows = rows.defer("source__embedding")
    losses = Audit.objects.filter(claim=OuterRef("pk"), cause=Audit.Cause.FORGOTTEN)
    if "then" in rows.query.annotations:
        return _load_as_of(list(rows), losses)
    related = ("remembrance__atom", "remembrance__turn__story", "remembrance__told_by")
    cited = Evidence.objects.select_related(*related)
    cited = cited.defer("remembrance__embedding", "remembrance__atom__embedding")
    claims = rows.prefetch_related(Prefetch("citations", cited)).annotate(
        has_conflict=in_conflict(),
        has_doubt=in_conflict(Conflict.Choice.KEEP_BOTH),
        has_loss=Exists(losses),
    )
    found = [
        Belief(c, list(c.citations.all()), c.has_conflict, c.has_doubt, c.has_loss) for c in claims
    ]
    return _for_player(found) if found and getattr(found[0].claim, "for_player", False) else found


def claims_then(rows: QuerySet[Any]) -> list[Claim]:
    """Return the claims as of the rows' moment, without their evidence."""
    return list(map(history.claim_as_of, rows) if "then" in rows.query.annotations else rows)


def _for_player(found: list[Belief]) -> list[Belief]:
    """Leave out the evidence that a player must not see, and mask the rest."""
    first = found[0].claim
    viewpoint = Viewpoint(first.observer, first.simulation, for_player=True)
    claims = Claim.objects.filter(pk__in=[belief.claim.pk for belief in found])
    hidden = withheld(viewpoint, claims).citations
    shown = [replace(b, citations=[c for c in b.citations if c.pk not in hidden]) for b in found]
    memories = [cited.remembrance for belief in shown for cited in belief.citations]
    models.prefetch_related_objects(memories, prefetch_involved())
    for memory in memories:
        mask(memory, viewpoint.names)
    return shown


def held(viewpoint: Viewpoint, *, active: bool | None = True, **wanted: Any) -> QuerySet[Any]:
    """Return the character's claims, filtered by the values that their fields had at the moment."""
    if active is not None:
        wanted["active"] = active
    moment = viewpoint.moment
    rows = claims_of(viewpoint).filter(**{column(n, moment): v for n, v in wanted.items()})
    category = "category" if moment == LATEST else KT("then__category")
    return rows.order_by("subject__title", "subject", category, "created_at", "pk")


def column(name: str, moment: Moment) -> str:
    """Return the lookup for a field's value as of a moment."""
    return f"then__{name}" if name in STATE and moment != LATEST else name


def field_values(rows: QuerySet[Any], *fields: str) -> Iterator[tuple[Any, ...]]:
    """Yield each claim's id and subject, and these fields as of the rows' moment."""
    if "then" not in rows.query.annotations:
        return iter(rows.values_list("pk", "subject", *fields))
    found = rows.values_list("pk", "subject", "then")
    return ((pk, subject, *(then[name] for name in fields)) for pk, subject, then in found)


def about(subject: Node, simulation: Simulation, moment: Moment = LATEST) -> QuerySet[Any]:
    """Return every character's claims about a subject. Only the author may see this."""
    rows = all_active(simulation, moment).filter(subject=subject)
    return rows.order_by("observer__title", "observer", "created_at", "pk")


def all_active(simulation: Simulation, moment: Moment) -> QuerySet[Any]:
    return as_of(simulation.claims.all(), moment).filter(**{column("active", moment): True})


def citing_any(rows: QuerySet[Any], memory_ids: Collection[UUID]) -> list[Belief]:
    """Return the beliefs among the rows that cite any of these memories, on either side."""
    citing = Q(pk__in=Evidence.objects.filter(remembrance__atom__in=memory_ids).values("claim"))
    if "then" in rows.query.annotations:
        audits = Audit.objects.filter(claim__in=rows.values("pk"))
        ids, found = set(map(str, memory_ids)), audits.values_list("claim", "evidence_memory_ids")
        citing = Q(pk__in={claim for claim, touched in found if not ids.isdisjoint(touched)})
    citers = load(rows.filter(citing)) if Claim.objects.filter(citing).exists() else []
    return [b for b in citers if not set(memory_ids).isdisjoint(b.memory_ids)]


def proposed(proposals: Sequence[Proposal]) -> list[Proposed]:
    """Return each proposal with those of its cited memories that still exist."""
    ids = {pk for proposal in proposals for side in SIDES for pk in getattr(proposal, side)}
    observers = {proposal.observer_id for proposal in proposals}
    rows = Remembrance.objects.filter(atom__in=ids, character__in=observers)
    rows = rows.select_related("atom", "turn__story", "told_by")
    memories = {(memory.character_id, str(memory.atom_id)): memory for memory in rows}

    def cited(proposal: Proposal, side: str) -> list[Remembrance]:
        keys = ((proposal.observer_id, pk) for pk in getattr(proposal, side))
        return [memories[key] for key in keys if key in memories]

    return [Proposed(each, *(cited(each, side) for side in SIDES)) for each in proposals]


def of_conflict(conflict: Conflict) -> list[Belief]:
    rows = Claim.objects.filter(pk__in=[claim.pk for claim in conflict.claims])
    return load(rows.order_by("created_at", "pk"))


def disputed() -> Q:
    """Match the claims in an open conflict. It starts from the conflicts, which are far fewer."""
    waiting = Conflict.objects.filter(choice="", first_claim__isnull=False)
    return Q(pk__in=waiting.values("first_claim")) | Q(pk__in=waiting.values("second_claim"))


def in_conflict(choice: str = "") -> Exists:
    """Match the claims that are in an open conflict, or in one resolved with this choice."""
    either = Q(first_claim=OuterRef("pk")) | Q(second_claim=OuterRef("pk"))
    return Exists(Conflict.objects.filter(either, choice=choice, has_lapsed=False))


def with_sides(conflicts: QuerySet[Conflict]) -> QuerySet[Conflict]:
    sides = ("first_claim", "second_claim", "first_memory__atom", "second_memory__atom")
    return conflicts.select_related("observer", *sides, "simulation__world__owner")


def snapshot(claim: Claim, evidence: Iterable[tuple[UUID, bool]]) -> dict[str, Any]:
    """Return a claim's changeable fields and its evidence, as an audit stores them."""
    cited = sorted((str(memory_id), supports) for memory_id, supports in evidence)
    sides = {name: [pk for pk, is_for in cited if is_for == side] for name, side in SIDES.items()}
    return {name: getattr(claim, name) for name in STATE} | sides


def as_of(rows: QuerySet[Claim], moment: Moment) -> QuerySet[Any]:
    """Annotate claims with their state at a moment, and with the moment itself for `load`."""
    if moment == LATEST:
        return rows
    time, turn = (Value(part, BigIntegerField()) for part in (moment.time, moment.turn))
    return history.with_states(rows.annotate(then_time=time, then_turn=turn), moment)


def _load_as_of(rows: list[Any], losses: QuerySet[Audit]) -> list[Belief]:
    if not rows:
        return []
    claims = [history.claim_as_of(row) for row in rows]
    moment = Moment(rows[0].then_time, rows[0].then_turn)
    simulation, found = claims[0].simulation, {}
    directory = Directory(simulation)
    loaded = Claim.objects.filter(pk__in=[claim.pk for claim in claims])
    bereft = set(loaded.filter(Exists(losses.filter(moment.passed))).values_list("pk", flat=True))
    for observer in {claim.observer for claim in claims}:
        viewpoint = Viewpoint(observer, simulation, moment)
        theirs = [claim for claim in claims if claim.observer == observer]
        citations, choices = history.citations_as_of(theirs, viewpoint), defaultdict(set)
        subjects = {claim.subject_id for claim in theirs}
        for *sides, choice in history.conflicts_as_of(viewpoint, directory, subject__in=subjects):
            for side in sides:
                choices[side].add(choice)
        for claim in theirs:
            cited = [c for c in citations[claim.pk] if not c.remembrance.is_forgotten]
            claim.unsupported = not any(c.supports for c in cited)
            found[claim.pk] = Belief(
                claim,
                cited,
                in_conflict="" in choices[claim],
                is_torn=Conflict.Choice.KEEP_BOTH in choices[claim],
                has_lost_evidence=claim.pk in bereft or len(cited) < len(citations[claim.pk]),
            )
    return [found[claim.pk] for claim in claims]
