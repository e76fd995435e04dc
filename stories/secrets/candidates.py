"""Chooses the memories to offer for the knowledge map."""

from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.db.models import Count, Max, Q, QuerySet
from django.db.models.functions import Least

from analysis.meaning.premises import excerpts
from analysis.text.words import digest
from memories.knowledge import as_of
from memories.models import MemoryAtom, Remembrance, Telling
from memories.recall.statement_index import statement_index_of, words_in
from memories.tier_lists import CACHE_SECONDS
from worlds.directory import Directory
from worlds.models import Node
from worlds.moments import Moment

MAX_SECRETS = 30


def memories_in(directory: Directory, moment: Moment, query: str = "") -> list[MemoryAtom]:
    """Return memories that match the query or, without one, important ones that not all know."""
    ids = _matching(query, directory, moment) if query.strip() else _top_secrets(directory, moment)
    atoms = MemoryAtom.objects.select_related("event", "speaker").defer("embedding").in_bulk(ids)
    return [atoms[pk] for pk in ids]


def _remembrances_of(ids: list[UUID], moment: Moment) -> QuerySet[Any]:
    return as_of(Remembrance.objects.filter(atom__in=ids, via_narrator=False), moment)


def _matching(query: str, directory: Directory, moment: Moment) -> list[UUID]:
    terms = frozenset(words_in(query, directory))
    with statement_index_of(directory) as chronicle:
        near = chronicle.near(terms, least=(len(terms) + 1) // 2)[: 20 * MAX_SECRETS]
    existing = set(_remembrances_of(near, moment).values_list("atom", flat=True))
    return [pk for pk in near if pk in existing][:MAX_SECRETS]


def _top_secrets(directory: Directory, moment: Moment) -> list[UUID]:
    """Rank the memories that not everyone holds. That is slow, so it is cached by mind version."""
    simulation = directory.simulation
    cast = len(directory.of_kind(Node.Kind.CHARACTER)) - len(directory.narrators)
    versions = simulation.minds.order_by("pk").values_list("version", flat=True)
    key = f"secrets:{digest(simulation.pk, moment, cast, *versions)}"
    if (ids := cache.get(key)) is None:
        held = as_of(simulation.remembrances.filter(via_narrator=False), moment)
        retold = Telling.objects.filter(turn__simulation=simulation, source__isnull=False)
        originals = held.filter(Q(turn=None) | ~Q(turn__in=retold.values("turn")))
        rows = originals.values("atom").annotate(
            holders=Count("pk"),
            weight=Max("importance"),
            turn_number=Max("sequence"),
            tagged=Least(Count("pk", filter=Q(tags__icontains='"#secret"')), 1),
        )
        unshared = rows.filter(holders__lt=cast)
        in_order = unshared.order_by("-tagged", "-weight", "holders", "turn_number")
        cache.set(key, ids := [row["atom"] for row in in_order[:MAX_SECRETS]], CACHE_SECONDS)
    return list(ids)


def start_of(query: str, atom: MemoryAtom, directory: Directory) -> int:
    """Return where the memory's sentence with most of the query's words begins."""
    wanted, pieces = words_in(query, directory).keys(), excerpts(atom.summary) or [(0, "")]
    return max(pieces, key=lambda piece: len(wanted & words_in(piece[1], directory).keys()))[0]
