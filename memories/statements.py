"""Reads the statements that a character has taken in, and what they know to have come after."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from analysis.meaning.labels import ENDINGS, OBLIGATIONS
from memories.constants import MemoryState
from memories.knowledge import Viewpoint, known
from memories.models import PairVerdict, Remembrance, Statement
from worlds.models import EventType

MAX_OBLIGATIONS = 200
DISBELIEF = (Remembrance.Stance.DENY, Remembrance.Stance.DOUBT)


class Sequel(NamedTuple):
    """A later statement that bears on an earlier one."""

    statement: Statement
    relation: str

    @property
    def is_ending(self) -> bool:
        return self.relation in ENDINGS


def believed(viewpoint: Viewpoint) -> QuerySet[Any]:
    """Return the memories that the character takes for true, with those that time has taken."""
    rows = known(viewpoint, with_forgotten=True)
    rows = rows.filter(~Q(state_then=MemoryState.FORGOTTEN) | Q(reason=Remembrance.Reason.TIME))
    return rows.exclude(event_type=EventType.DREAMED).exclude(stance__in=DISBELIEF)


def heard(viewpoint: Viewpoint, memories: QuerySet[Any] | None = None) -> QuerySet[Statement]:
    """Return the statements of the believed memories, as far as their wording has kept them."""
    rows = (believed(viewpoint) if memories is None else memories).filter(atom=OuterRef("atom"))
    keeping = rows.filter(Q(wording="") | Q(wording__contains=OuterRef("quote")))
    return with_dates(Statement.objects.filter(Exists(keeping)))


def with_dates(rows: QuerySet[Statement]) -> QuerySet[Statement]:
    return rows.select_related("event").defer("embedding", "event__text")


def sequels(earlier: Collection[Statement], among: QuerySet[Statement]) -> dict[int, list[Sequel]]:
    """Return the sequels of each statement, oldest first and one for each fact."""
    verdicts = PairVerdict.objects.filter(fact__in={each.fact for each in earlier})
    judged = list(verdicts.values_list("statement", "fact", "relation")) if earlier else []
    later = among.in_bulk({pk for pk, *_rest in judged})
    by_fact = defaultdict(list)
    for pk, fact, relation in judged:
        if pk in later:
            by_fact[fact].append(Sequel(later[pk], relation))
    found = {}
    for each in earlier:
        firsts: dict[object, Sequel] = {}
        for sequel in sorted(by_fact[each.fact], key=lambda sequel: sequel.statement.order):
            if sequel.statement.order > each.order:
                firsts.setdefault(sequel.statement.fact, sequel)
        found[each.pk] = list(firsts.values())
    return found


def own_obligations(
    viewpoint: Viewpoint, among: QuerySet[Statement]
) -> list[tuple[Statement, Sequel | None]]:
    """Return the character's own promises and debts, newest first, each with what ended it."""
    own = among.filter(simulation=viewpoint.simulation, subject=viewpoint.character)
    newest = own.filter(topic__in=OBLIGATIONS, is_doubtful=False).order_by(
        "-event__story_time", "-event__sequence"
    )
    latest = {each.fact: each for each in reversed(newest[:MAX_OBLIGATIONS])}.values()
    later = sequels(latest, among)
    ordered = sorted(latest, key=lambda each: each.order, reverse=True)
    return [(each, next((s for s in later[each.pk] if s.is_ending), None)) for each in ordered]
