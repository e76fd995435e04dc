"""Which memories to offer for the knowledge map."""

from typing import NamedTuple

from django.db.models import Count, Exists, Max, OuterRef, Q

from memories.knowledge import stood
from memories.models import MemoryAtom, Telling
from memories.recall.chronicle import chronicle_of, words_in
from memories.vocabulary import State
from worlds.directory import Directory
from worlds.models import Node
from worlds.moments import Moment

MOST = 30


class Secret(NamedTuple):
    atom: MemoryAtom
    knowers: list[Node]


def secrets_in(directory: Directory, moment: Moment, query: str = "") -> list[Secret]:
    """Those with the query's words or, without one, the weightiest that not everyone knows."""
    simulation = directory.simulation
    held = stood(simulation.remembrances.filter(is_overseen=False), moment)
    if query.strip():
        terms = frozenset(words_in(query, directory))
        with chronicle_of(directory) as chronicle:
            near = chronicle.near(terms, least=(len(terms) + 1) // 2)[: 20 * MOST]
        existing = set(held.filter(atom__in=near).values_list("atom", flat=True))
        ids = [pk for pk in near if pk in existing][:MOST]
    else:
        retold = Telling.objects.filter(turn=OuterRef("turn"), source__isnull=False)
        rows = (
            held.filter(~Exists(retold))
            .values("atom")
            .annotate(
                holders=Count("pk"),
                weight=Max("importance"),
                turn_number=Max("sequence"),
                tagged=Count("pk", filter=Q(tags__icontains='"#secret"')),
            )
        )
        cast = len(directory.of_kind(Node.Kind.CHARACTER)) - len(directory.narrators)
        unshared = rows.filter(holders__lt=cast).order_by("-weight", "holders", "turn_number")
        ids = [
            row["atom"]
            for part in (Q(tagged__gt=0), Q(tagged=0))
            for row in unshared.filter(part)[:MOST]
        ][:MOST]
    atoms = simulation.atoms.select_related("event").defer("embedding").in_bulk(ids)
    knowing = (
        held.filter(atom__in=ids).exclude(state_then=State.FORGOTTEN).order_by("character__title")
    )
    pairs = list(knowing.values_list("atom", "character"))
    return [
        Secret(atoms[pk], [directory.nodes[who] for atom, who in pairs if atom == pk]) for pk in ids
    ]
