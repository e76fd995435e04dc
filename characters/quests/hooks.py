"""Finds a character's hooks. They are computed on reading, so none outlives its cause."""

import uuid
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, Subquery

from analysis.contradictions import Clash
from analysis.tags import Category
from analysis.text.words import digest
from characters.models import Quest
from characters.quests import threads
from claims import beliefs
from claims.conflict_detection import clash_of_claims
from claims.history import PastConflict, conflicts_as_of
from claims.models import Conflict, Evidence
from claims.stances import Stance
from memories.constants import MemoryState
from memories.knowledge import NEWEST_FIRST, Viewpoint, as_of, known, load
from memories.models import Remembrance, Transition
from memories.reactions import traumas
from skills.abilities import abilities_of
from skills.models import Revision, Skill
from stories.models import SecretPassage
from worlds.directory import Directory, visible_nodes
from worlds.models import EventType, Node, Turn
from worlds.moments import LATEST

MAX_PER_KIND = 5
UNSETTLED = ("", Conflict.Choice.KEEP_BOTH)
MAX_SECRET_HOLDERS = 3  # A secret that more characters remember is an open secret.
DOUBTING = (Stance.SUSPECTS, Stance.UNCERTAIN, Stance.DOUBTS)
SOURCES = ("memory", "rival_memory", "claim", "rival_claim", "skill", "secret")
BY_THE_AUTHOR = Q(turn=None) | Exists(
    Transition.objects.filter(remembrance=OuterRef("pk"), by_hand=True)
)
Kind = Quest.Kind


def quests_of(viewpoint: Viewpoint) -> list[Quest]:
    """Return the open hooks, and then the quests that have been decided on."""
    skills = {skill.pk: skill for skill in abilities_of(viewpoint, with_removed=True).skills}
    decided = _decided(viewpoint, skills)
    taken = {quest.pk for quest in decided}
    hooks = _HookFinder(viewpoint, decided, skills).hooks()
    # A copy of a world has new ids and so new seeds, so hooks are matched by their sources too.
    settled = {source_key(quest) for quest in decided if not quest.skill_id}
    quests = [h for h in hooks if h.pk not in taken and source_key(h) not in settled] + decided
    for quest in quests:
        quest.simulation, quest.character = viewpoint.simulation, viewpoint.character
    return quests


def seed_of(character_id: UUID, kind: str, source: object) -> str:
    return digest(character_id, kind, source)


def source_key(quest: Quest) -> tuple[object, ...]:
    own = quest.seed if quest.kind == Kind.WRITTEN else ""
    return (quest.kind, own, *(getattr(quest, f"{name}_id") for name in SOURCES))


def _decided(viewpoint: Viewpoint, skills: dict[UUID, Skill]) -> list[Quest]:
    """Return the decided quests, with their status and sources as of the viewpoint's moment."""
    rows = viewpoint.simulation.quests.filter(character=viewpoint.character)
    quests = []
    for quest in rows.prefetch_related("earlier"):
        steps: list[Any] = [*quest.earlier.all(), quest]
        passed = [s for s in steps if viewpoint.moment.includes(s.sequence, s.story_time)]
        if passed and passed[-1] is not quest:
            quest.status = passed[-1].status
            quest.sequence = passed[-1].sequence
            quest.outcome = None
        quests += [quest] if passed else []
    cited_memories = Q(pk__in=rows.values("memory")) | Q(pk__in=rows.values("rival_memory"))
    cited_claims = Q(pk__in=rows.values("claim")) | Q(pk__in=rows.values("rival_claim"))
    held = known(viewpoint, with_forgotten=True).filter(cited_memories)
    claims = beliefs.claims_of(viewpoint).filter(cited_claims)
    sources: dict[object, Any] = {memory.pk: memory for memory in load(viewpoint, held)}
    sources |= {belief.claim.pk: belief.claim for belief in beliefs.load(claims)}
    sources.update(skills.items())
    sources.update(
        viewpoint.simulation.secrets.in_bulk([q.secret_id for q in quests if q.secret_id])
    )
    whole = []
    for quest in quests:
        ids = {name: pk for name in SOURCES if (pk := getattr(quest, f"{name}_id"))}
        if all(pk in sources for pk in ids.values()):
            for name, pk in ids.items():
                setattr(quest, name, sources[pk])
            whole.append(quest)
    return sorted(whole, key=lambda quest: (-quest.sequence, -(quest.story_time or 0), quest.seed))


class _HookFinder:
    def __init__(
        self, viewpoint: Viewpoint, decided: list[Quest], skills: dict[UUID, Skill]
    ) -> None:
        self.viewpoint, self.decided, self.skills = viewpoint, decided, skills
        # The memory that a quest left must not become a new hook.
        self.outcomes = [quest.outcome_id for quest in decided if quest.outcome_id]

    def hooks(self) -> Iterator[Quest]:
        for kind, found in threads.of(self.viewpoint).items():
            for seed, sources in islice(found, self._room_for(kind)):
                yield self._hook(kind, seed, **sources)
        yield from self._from_memories(Kind.TRAUMA, self._traumas())
        yield from self._from_memories(Kind.SECRET, self._secrets())
        yield from self._from_conflicts()
        yield from self._from_doubts()
        yield from self._from_skills()

    def _hook(self, kind: str, seed: object, **sources: Any) -> Quest:
        """Build an unsaved quest. The seed must hold no id that a fork would change."""
        seed = seed_of(self.viewpoint.character.pk, kind, seed)
        quest_id = uuid.uuid5(self.viewpoint.simulation.pk, seed)
        return Quest(id=quest_id, seed=seed, kind=kind, **sources)

    def _room_for(self, kind: str) -> int:
        return MAX_PER_KIND + sum(quest.kind == kind for quest in self.decided)

    def _from_memories(self, kind: str, rows: Any) -> Iterator[Quest]:
        rows = rows.exclude(atom__in=self.outcomes)[: self._room_for(kind)]
        for memory in load(self.viewpoint, rows):
            yield self._hook(kind, memory.atom.origin_id, memory=memory)

    def _traumas(self) -> Any:
        """Return the traumas, except for what they only overheard someone tell a company."""
        rows = self._with_holders(traumas(self.viewpoint))
        overheard = Q(turn__type=Turn.Type.DIALOG, event_type=EventType.OBSERVED, holders__gt=2)
        return rows.filter(~overheard | BY_THE_AUTHOR)

    def _secrets(self) -> Any:
        secret = Q(category=Category.SECRET) | Q(tags__icontains=f'"#{Category.SECRET}"')
        rows = known(self.viewpoint).filter(secret).exclude(pk__in=traumas(self.viewpoint))
        written = SecretPassage.objects.filter(state=SecretPassage.State.CONFIRMED)
        rows = rows.exclude(atom__in=written.values("atom"))  # Such a one has a hook of its own.
        cast = visible_nodes(self.viewpoint.simulation).filter(kind=Node.Kind.CHARACTER)
        is_kept = Q(holders__lt=cast.count(), importance__gte=threads.WEIGHTY) | BY_THE_AUTHOR
        rows = self._with_holders(rows).filter(is_kept, holders__lte=MAX_SECRET_HOLDERS)
        return rows.order_by("-importance", *NEWEST_FIRST)

    def _with_holders(self, rows: Any) -> Any:
        everyones = Remembrance.objects.filter(atom=OuterRef("atom"), via_narrator=False)
        holding = as_of(everyones, self.viewpoint.moment).exclude(state_then=MemoryState.FORGOTTEN)
        holders = holding.values("atom").annotate(count=Count("pk")).values("count")
        return rows.annotate(holders=Subquery(holders))

    def _from_conflicts(self) -> Iterator[Quest]:
        viewpoint, room = self.viewpoint, self._room_for(Kind.CONFLICT)
        for first, second, _choice in list(filter(self._is_sure, self._clashes))[::-1][:room]:
            seed = [first.origin_id, second.origin_id]
            yield self._hook(Kind.CONFLICT, seed, claim=first, rival_claim=second)
        held = known(viewpoint, with_forgotten=True)
        settled_later = ~viewpoint.moment.passed if viewpoint.moment != LATEST else Q(pk=None)
        theirs = viewpoint.simulation.conflicts.filter(
            Q(choice__in=UNSETTLED) | settled_later,
            ~Q(clash=Clash.MEANING) | Q(choice=Conflict.Choice.KEEP_BOTH),
            first_memory__in=held.values("pk"),
            second_memory__in=held.values("pk"),
        )
        newest = theirs.reverse().values_list("first_memory", "second_memory")[:room]
        pairs = list(dict.fromkeys(newest))
        sides = held.filter(pk__in=[pk for pair in pairs for pk in pair])
        memories = {memory.pk: memory for memory in load(viewpoint, sides)}
        for one, other in ((memories[a], memories[b]) for a, b in pairs):
            origins = sorted(memory.atom.origin_id for memory in (one, other))
            yield self._hook(Kind.CONFLICT, origins, memory=one, rival_memory=other)

    def _is_sure(self, conflict: PastConflict) -> bool:
        """A conflict that only a model sees is often none, so the author must have kept it."""
        first, second, choice = conflict
        return bool(choice) or clash_of_claims(first, second, self._directory) != Clash.MEANING

    @cached_property
    def _directory(self) -> Directory:
        return Directory(self.viewpoint.simulation)

    @cached_property
    def _clashes(self) -> list[PastConflict]:
        viewpoint = self.viewpoint
        if viewpoint.moment != LATEST:
            found = conflicts_as_of(viewpoint, self._directory)
            return [clash for clash in found if clash.choice in UNSETTLED]
        conflicts = viewpoint.simulation.conflicts
        theirs = conflicts.filter(observer=viewpoint.character, first_memory=None)
        unsettled = beliefs.with_sides(theirs.filter(choice__in=UNSETTLED, has_lapsed=False))
        rows = unsettled.select_related("first_claim__subject")
        by_claims = {
            tuple(c.claims): PastConflict(c.claims[0], c.claims[1], c.choice) for c in rows
        }
        return list(by_claims.values())

    def _from_doubts(self) -> Iterator[Quest]:
        moment, torn = self.viewpoint.moment, [side.pk for c in self._clashes for side in c[:2]]
        is_contradicted = ~Q(then__contradicting_memory_ids=[])
        if moment == LATEST:
            is_contradicted = Q(pk__in=Evidence.objects.filter(supports=False).values("claim"))
        is_doubted = Q(**{f"{beliefs.column('stance', moment)}__in": DOUBTING}) | is_contradicted
        alone = beliefs.held(self.viewpoint).filter(is_doubted).exclude(pk__in=torn)
        newest = alone.order_by("-updated_at" if moment == LATEST else "-since", "created_at")
        for belief in beliefs.load(newest[: self._room_for(Kind.DOUBT)]):
            yield self._hook(Kind.DOUBT, belief.claim.origin_id, claim=belief.claim)

    def _from_skills(self) -> Iterator[Quest]:
        under_way = [q.skill_id for q in self.decided if q.status == Quest.Status.ACCEPTED]
        had = (skill for skill in self.skills.values() if not skill.is_removed)
        blocked = [s for s in had if s.blocked_by and s.pk not in under_way]
        # A skill gives a new quest each time that it is blocked again.
        changes = Revision.objects.filter(self.viewpoint.moment.passed, skill__in=blocked)
        blocks = changes.filter(before__has_key="blocked_by").values_list("skill", flat=True)
        blockings = Counter(blocks)
        for skill in blocked:
            yield self._hook(Kind.SKILL, (skill.origin_id, blockings[skill.pk]), skill=skill)
