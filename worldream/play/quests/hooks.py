"""Finds a character's hooks. They are computed on reading, so none outlives its cause."""

import uuid
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, OuterRef, Q, Subquery

from claims import beliefs
from claims.models import Conflict
from claims.stances import Stance
from memories.knowledge import NEWEST_FIRST, Viewpoint, known, load
from memories.models import Remembrance
from memories.reactions import traumas
from memories.vocabulary import Category, State
from skills.models import Skill
from worldream.models import Quest

MOST_OF_A_KIND = 5
FEW = 3  # a secret that more remember is an open one
DOUBTING = (Stance.SUSPECTS, Stance.UNCERTAIN, Stance.DOUBTS)
Kind = Quest.Kind


def quests_of(viewpoint: Viewpoint) -> list[Quest]:
    """The hooks that are open, and then those that have been decided on."""
    rows = viewpoint.simulation.quests.filter(character=viewpoint.character)
    sources = ("memory__atom", "rival_memory__atom", "claim__subject", "rival_claim", "skill")
    rows = rows.select_related(*sources).prefetch_related("memory__atom__involved")
    decided = list(rows.order_by("-sequence", "-story_time", "pk"))
    taken = {quest.pk for quest in decided}
    quests = [
        hook for hook in _Finder(viewpoint, decided).hooks() if hook.pk not in taken
    ] + decided
    for quest in quests:
        quest.simulation, quest.character = viewpoint.simulation, viewpoint.character
    return quests


class _Finder:
    def __init__(self, viewpoint: Viewpoint, decided: list[Quest]) -> None:
        self.viewpoint, self.decided = viewpoint, decided
        # What a quest led to must not at once be the next one.
        self.outcomes = [quest.outcome_id for quest in decided if quest.outcome_id]

    def hooks(self) -> Iterator[Quest]:
        yield from self._from_memories(Kind.TRAUMA, traumas(self.viewpoint))
        yield from self._from_memories(Kind.SECRET, self._secrets())
        yield from self._from_conflicts()
        yield from self._from_doubts()
        yield from self._from_skills()

    def _hook(self, kind: str, seed: object, **sources: Any) -> Quest:
        simulation, character = self.viewpoint.simulation, self.viewpoint.character
        identity = uuid.uuid5(simulation.pk, f"{character.pk}:{kind}:{seed}")
        return Quest(id=identity, kind=kind, **sources)

    def _room_for(self, kind: str) -> int:
        return MOST_OF_A_KIND + sum(quest.kind == kind for quest in self.decided)

    def _from_memories(self, kind: str, rows: Any) -> Iterator[Quest]:
        rows = rows.exclude(atom__in=self.outcomes)[: self._room_for(kind)]
        for memory in load(self.viewpoint, rows):
            yield self._hook(kind, memory.atom_id, memory=memory)

    def _secrets(self) -> Any:
        holding = Remembrance.objects.filter(
            simulation=self.viewpoint.simulation, atom=OuterRef("atom")
        ).exclude(state=State.FORGOTTEN)
        holders = holding.values("atom").annotate(count=Count("pk")).values("count")
        secret = Q(category=Category.SECRET) | Q(tags__icontains=f'"#{Category.SECRET}"')
        rows = known(self.viewpoint).filter(secret).exclude(pk__in=traumas(self.viewpoint))
        rows = rows.annotate(holders=Subquery(holders)).filter(holders__lte=FEW)
        return rows.order_by("-importance", *NEWEST_FIRST)

    def _from_conflicts(self) -> Iterator[Quest]:
        theirs = self.viewpoint.simulation.conflicts.filter(observer=self.viewpoint.character)
        unsettled = theirs.filter(choice__in=["", Conflict.Choice.KEEP_BOTH], has_lapsed=False)
        newest = beliefs.with_sides(unsettled).select_related("first_claim__subject").reverse()
        found = {}
        for conflict in newest[: self._room_for(Kind.CONFLICT)]:
            sides = sorted(str(side.pk) for side in (*conflict.claims, *conflict.memories))
            found[tuple(sides)] = self._hook(
                Kind.CONFLICT,
                sides,
                claim=conflict.first_claim,
                rival_claim=conflict.second_claim,
                memory=conflict.first_memory,
                rival_memory=conflict.second_memory,
            )
        yield from found.values()

    def _from_doubts(self) -> Iterator[Quest]:
        held = beliefs.held(self.viewpoint)
        contradicted = held.filter(citations__supports=False).values("pk")
        doubted = held.filter(Q(stance__in=DOUBTING) | Q(pk__in=contradicted))
        alone = doubted.filter(
            ~beliefs.in_conflict(), ~beliefs.in_conflict(Conflict.Choice.KEEP_BOTH)
        )
        newest = alone.select_related("subject").order_by("-updated_at", "pk")
        for claim in newest[: self._room_for(Kind.DOUBT)]:
            yield self._hook(Kind.DOUBT, claim.pk, claim=claim)

    def _from_skills(self) -> Iterator[Quest]:
        under_way = [
            q.skill_id for q in self.decided if q.skill_id and q.status == Quest.Status.ACCEPTED
        ]
        theirs = Skill.objects.filter(
            simulation=self.viewpoint.simulation, character=self.viewpoint.character
        )
        blocked = theirs.exclude(blocked_by="").exclude(pk__in=under_way)
        # Each time that it is blocked anew is another quest.
        blockings = Count("revisions", filter=Q(revisions__before__has_key="blocked_by"))
        for skill in blocked.annotate(blockings=blockings).order_by("created_at", "key"):
            yield self._hook(Kind.SKILL, (str(skill.pk), skill.blockings), skill=skill)
