"""Reads claims as of an earlier moment from their audits."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery

from claims.conflict_detection import (
    clash_of_claims,
    disputed_facts,
    fingerprint_of,
    proposition_of,
)
from claims.models import Audit, Claim, Conflict, Evidence
from claims.models.audits import SIDES, STATE
from memories.knowledge import Viewpoint, known, load
from worlds.directory import Directory
from worlds.moments import Moment


class PastConflict(NamedTuple):
    first: Claim
    second: Claim
    choice: str  # This is how it had been resolved by then.


def with_states(rows: QuerySet[Claim], moment: Moment) -> QuerySet[Any]:
    """Return the claims made by a moment, with their state as `then` and its date as `since`."""
    last = Audit.objects.filter(moment.passed, claim=OuterRef("pk")).order_by("-version")[:1]
    marked = rows.annotate(
        then=Subquery(last.values("after")), since=Subquery(last.values("created_at"))
    )
    return marked.filter(since__isnull=False)


def claim_as_of(claim: Any) -> Any:
    earlier = copy.copy(claim)
    for name in STATE:
        setattr(earlier, name, claim.then[name])
    earlier.updated_at = claim.since
    earlier.take_fingerprints()
    if earlier.active:
        earlier.stand_again()
    return earlier


def citations_as_of(claims: Sequence[Any], viewpoint: Viewpoint) -> dict[UUID, list[Evidence]]:
    """Return the past evidence of one observer's claims, without memories retconned since."""
    ids = {pk for claim in claims for side in SIDES for pk in claim.then[side]}
    rows = known(viewpoint, with_forgotten=True).filter(atom__in=ids).order_by("pk")
    memories = load(viewpoint, rows)
    return {
        claim.pk: [
            Evidence(claim=claim, remembrance=memory, supports=supports)
            for side, supports in SIDES.items()
            for memory in memories
            if str(memory.atom_id) in claim.then[side]
            and (memory.retconned_at or memory.created_at) <= claim.since
        ]
        for claim in claims
    }


def conflicts_as_of(
    viewpoint: Viewpoint, directory: Directory, **wanted: Any
) -> Iterator[PastConflict]:
    """Detect the conflicts of a past moment again, since an open one is deleted when it ends."""
    simulation, moment = viewpoint.simulation, viewpoint.moment
    theirs = simulation.claims.filter(observer=viewpoint.character, **wanted)
    rows = with_states(theirs, moment).filter(then__active=True).select_related("subject", "source")
    alike: dict[tuple[UUID, object], list[Claim]] = defaultdict(list)
    claims = list(map(claim_as_of, rows.order_by("created_at", "pk")))
    disputes = disputed_facts(simulation) if any(claim.source for claim in claims) else []
    for claim in claims:
        for facts in (pair for pair in disputes if claim.source and claim.source.fact in pair):
            alike[claim.subject_id, facts].append(claim)
        stated = proposition_of(claim, directory)
        for key in {claim.normalized_statement, claim.words_digest, stated.key}:
            alike[claim.subject_id, key].append(claim)
    settled = simulation.conflicts.filter(
        moment.passed, choice__in=[Conflict.Choice.KEEP_BOTH, Conflict.Choice.DISMISS]
    )
    choices = dict(settled.values_list("fingerprint", "choice"))
    for pair in dict.fromkeys(pair for group in alike.values() for pair in combinations(group, 2)):
        if clash_of_claims(*pair, directory):
            yield PastConflict(*pair, choices.get(fingerprint_of(*pair), ""))
