"""Finds a character's open threads: promises, false beliefs and secrets that may get out."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q

from analysis.meaning.labels import OBLIGATIONS, Relation
from characters.models import Quest
from claims import beliefs
from claims.stances import Stance
from memories import statements
from memories.knowledge import Viewpoint, known, load
from memories.models import Telling
from stories.models import Awareness
from stories.secrets.spread import Spread
from stories.secrets.tracing import who_knows
from worlds.directory import Directory
from worlds.moments import LATEST

NEWEST = 30  # So many beliefs of each kind are looked at.
SURE, WEIGHTY = 0.9, 7  # A statement needs this confidence and importance to make a hook.
TOLD_OFTEN = 2  # A secret that has been passed on to so many is getting about.

# Each has a seed that no fork changes, and its sources by the names of their fields.
Threads = Iterator[tuple[object, dict[str, Any]]]


def of(viewpoint: Viewpoint) -> dict[str, Threads]:
    return {
        Quest.Kind.PROMISE: _promises(viewpoint),
        Quest.Kind.MISTAKE: _false_beliefs(viewpoint),
        Quest.Kind.SECRET: _leaking_secrets(viewpoint),
    }


def _promises(viewpoint: Viewpoint) -> Threads:
    """Yield their own open promises and debts, and then those that were made to them."""
    if not viewpoint.simulation.world.forms_beliefs:
        return
    own = statements.own_obligations(viewpoint, statements.heard(viewpoint))
    atoms = [
        s.atom_id for s, end in own if not end and s.confidence >= SURE and s.importance >= WEIGHTY
    ]
    for memory in load(viewpoint, known(viewpoint).filter(atom__in=atoms).order_by("-sequence")):
        yield memory.atom.origin_id, {"memory": memory}
    owed = Q(source__topic__in=OBLIGATIONS, source__mentioned=viewpoint.character)
    yield from _claims(viewpoint, owed)


def _false_beliefs(viewpoint: Viewpoint) -> Threads:
    """Yield what they believe because of a lie, or although others know that it has changed."""
    is_lie = Q(source__event__turn__telling__kind=Telling.Kind.LIE)
    ended = viewpoint.simulation.claims.filter(
        source__fact=OuterRef("source__fact"), ending=Relation.UPDATE
    )
    if viewpoint.moment != LATEST:
        turns = viewpoint.simulation.turns.filter(viewpoint.moment.passed)
        ended = ended.filter(ended_by__event__turn__in=turns)
    yield from _claims(viewpoint, is_lie | Q(Exists(ended.exclude(observer=viewpoint.character))))


def _claims(viewpoint: Viewpoint, which: Q) -> Threads:
    rows = beliefs.held(
        viewpoint, source__confidence__gte=SURE, source__importance__gte=WEIGHTY - 1
    )
    for belief in beliefs.load(rows.filter(which).order_by("-source")[:NEWEST]):
        if belief.claim.stance == Stance.BELIEVES:
            yield belief.claim.origin_id, {"claim": belief.claim}


def _leaking_secrets(viewpoint: Viewpoint) -> Threads:
    if secrets := list(viewpoint.simulation.secrets.all()):
        for spread in who_knows(secrets, Directory(viewpoint.simulation), viewpoint.moment):
            if viewpoint.character in spread.known_by and _is_leaking(spread):
                yield spread.subject.origin_id, {"secret": spread.subject}


def _is_leaking(spread: Spread) -> bool:
    """Tell whether somebody suspects it, or it is being passed on while some do not know it."""
    standings = [knower.standing for knower in spread.knowers]
    told = {link.memory.character_id for link in spread.links if link.source and not link.is_false}
    is_kept = any(standing is not Awareness.KNOWS for standing in standings)
    return Awareness.SUSPECTS in standings or (is_kept and len(told) >= TOLD_OFTEN)
