"""Finds the beliefs and the evidence that would tell a player more than their character knows."""

from collections import defaultdict
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from claims.models import Claim, Evidence
from memories.knowledge import Viewpoint, hidden_traumas
from worlds.known_names import KnownNames


class Withheld(NamedTuple):
    claims: set[UUID]
    citations: set[int]


def withheld(viewpoint: Viewpoint, claims: QuerySet[Claim]) -> Withheld:
    """Return those of a character's claims, and of their citations, that the player must not see.

    A claim is filed under the node that an alias stands for, and cites memories that may use that
    alias. Either would unmask its bearer. What a model drew from a trauma may repeat its text.
    """
    names, found = viewpoint.names, Withheld(set(), set())
    if not (names.has_secrets or viewpoint.hides_traumas):
        return found
    traumas = set(hidden_traumas(viewpoint).values_list("pk", flat=True))
    cited = defaultdict(list)
    citations = Evidence.objects.filter(claim__in=claims).select_related("remembrance__atom")
    for citation in citations.defer("remembrance__embedding", "remembrance__atom__embedding"):
        cited[citation.claim_id].append(citation)
    rows = list(claims.only("subject", "statement", "model", "source", "merged_into"))
    sources = dict(claims.values_list("source", "source__atom__summary"))
    for claim in rows:
        unmasking = _unmasking(claim, cited[claim.pk], names)
        veiled = {each.pk for each in cited[claim.pk] if each.remembrance_id in traumas}
        found.citations.update(unmasking | veiled)
        support = {each.pk for each in cited[claim.pk] if each.supports}
        has_hidden_source = support <= (unmasking | veiled if claim.is_derived else unmasking)
        is_about_an_alias = claim.subject_id in names.disguised_in(claim.statement)
        # A belief that formed by itself outlasts the memory that would have shown this.
        if claim.source_id and not support:
            is_about_an_alias |= claim.subject_id in names.disguised_in(
                sources.get(claim.source_id, "")
            )
        if is_about_an_alias or (support and has_hidden_source):
            found.claims.add(claim.pk)
    # A merged claim's page quotes the one that it became.
    found.claims.update([claim.pk for claim in rows if claim.merged_into_id in found.claims])
    return found


def _unmasking(claim: Claim, citations: list[Evidence], names: KnownNames) -> set[int]:
    """Return the citations that have only an alias for someone whom the claim is openly about."""
    about = {claim.subject_id, *names.named_in(claim.statement)}
    if not claim.is_derived:
        # A statement that uses both names is the character's own thought, such as a suspicion.
        about -= names.named_twice_in(claim.statement)
    texts = {each.pk: each.remembrance.full_text for each in citations}
    return {pk for pk, text in texts.items() if not about.isdisjoint(names.disguised_in(text))}
