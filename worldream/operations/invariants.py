"""Checks the rules about stored data that the database's constraints cannot express."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet

from claims.models import Claim, Evidence
from memories.constants import MemoryState, Tier
from memories.models import Mind, Remembrance, Transition
from stories.branches.tables import TABLES
from worlds.models import Membership, Node, Simulation, Turn, World

Breach = tuple[str, QuerySet[Any]]  # It holds what is wrong, and the rows that it is wrong of.


def breaches() -> Iterator[tuple[str, list[Any]]]:
    """Yield each broken rule, with the ids of the rows that break it."""
    for check in (_check_worlds, _check_memories, _check_claims, _check_references):
        for fault, rows in check():
            if ids := list(rows.order_by().values_list("pk", flat=True)):
                yield fault, ids


def _check_worlds() -> Iterator[Breach]:
    yield "A world has no main simulation", World.objects.exclude(simulations__slug=Simulation.MAIN)
    yield "An owner is a member too", Membership.objects.filter(user=F("world__owner"))
    players = Membership.objects.filter(character__isnull=False)
    at_home = players.filter(character__world=F("world"), simulation__world=F("world"))
    yield "A player's character is of another world", players.exclude(pk__in=at_home)
    ahead = Turn.objects.filter(sequence__gt=F("simulation__last_sequence"))
    yield "An entry's number has not been given out", ahead
    heard = Turn.witnesses.through.objects.filter(turn=OuterRef("pk"), node=OuterRef("speaker"))
    spoken = Turn.objects.filter(speaker__isnull=False)
    yield "A speaker is no witness of their line", spoken.exclude(Exists(heard))


def _check_memories() -> Iterator[Breach]:
    held = Remembrance.objects.all()
    yield "A memory's holder is no character", held.exclude(character__kind=Node.Kind.CHARACTER)
    mind = Mind.objects.filter(simulation=OuterRef("simulation"), character=OuterRef("character"))
    yield "A memory's holder has no mind", held.exclude(Exists(mind))
    witnesses = Turn.witnesses.through.objects
    saw = witnesses.filter(turn=OuterRef("turn"), node=OuterRef("character"))
    from_entries = held.filter(turn__isnull=False, via_narrator=False)
    yield "Someone remembers an entry that they did not witness", from_entries.exclude(Exists(saw))
    holds = held.filter(turn=OuterRef("turn"), character=OuterRef("node"))
    expected = witnesses.filter(turn__memory_erased=False).exclude(turn__type=Turn.Type.NOTE)
    # The author may take a memory from its speaker, who stays a witness.
    expected = expected.exclude(
        Exists(Turn.objects.filter(pk=OuterRef("turn"), speaker=OuterRef("node")))
    )
    yield "A witness has no memory of the entry", expected.exclude(Exists(holds))
    yield "An erased memory is still held", held.filter(turn__memory_erased=True)
    aging = held.filter(state=MemoryState.HELD, pinned=False, is_standing=False, tier=Tier.SHORT)
    yield "A short-term memory has no deadline", aging.filter(due_at=None)
    steps = Transition.objects.filter(remembrance=OuterRef("pk"))
    # What a blackout takes is forgotten as it forms, and so has no record of a change.
    lost = held.filter(state=MemoryState.FORGOTTEN).exclude(reason=Remembrance.Reason.TRAIT)
    yield "A memory was forgotten without a record", lost.exclude(Exists(steps))


def _check_claims() -> Iterator[Breach]:
    cited = Evidence.objects.all()
    yield "Evidence is another's memory", cited.exclude(remembrance__character=F("claim__observer"))
    yield "Evidence has been forgotten", cited.filter(remembrance__state=MemoryState.FORGOTTEN)
    support = cited.filter(claim=OuterRef("pk"), supports=True)
    flagged = Claim.objects.filter(unsupported=Exists(support))
    yield "A claim's `unsupported` disagrees with its evidence", flagged
    audited = Claim.objects.alias(latest=Max("audits__version", default=0))
    yield "A claim's version has no audit", audited.exclude(latest=F("version"))
    parties = ~Q(observer__kind=Node.Kind.CHARACTER) | Q(subject__kind=Node.Kind.STORY)
    yield "A claim's observer or subject is of the wrong kind", Claim.objects.filter(parties)


def _check_references() -> Iterator[Breach]:
    """Check that no row points into another simulation, or at a node of another world."""
    for model, home in TABLES.items():
        references: dict[str, Any] = {f.name: f.related_model for f in model._meta.concrete_fields}
        for name, target in references.items():
            if target is Node:
                own, theirs = f"{home}__world", f"{name}__world"
            elif target in TABLES:
                own, theirs = home, f"{name}__{TABLES[target]}"
            else:
                continue
            if own != theirs:
                rows = model._base_manager.alias(own=F(own), theirs=F(theirs))
                strays = rows.filter(Q(own__lt=F("theirs")) | Q(own__gt=F("theirs")))
                yield f"{model._meta.label}.{name} leads to another simulation or world", strays
