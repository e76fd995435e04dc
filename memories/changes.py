"""Writes every change of a remembrance, with a transition, a new deadline and a new version."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet

from core.bulk_writes import insert_each, insert_like, update_each
from core.models import User
from memories import signals
from memories.aging import AgingRules, AgingStep, Fate, next_step
from memories.constants import MemoryState, Tier
from memories.dispositions import Dispositions
from memories.knowledge import prefetch_involved, rules_of
from memories.models import Disposition, Mind, Remembrance, Transition
from memories.signals import Loss
from memories.tier_text import Reworder
from memories.traits import Trait
from worlds import time_steps
from worlds.clock import ClockHistory
from worlds.directory import Directory
from worlds.models import Simulation, Turn

FIXED_FIELDS = {"id", "simulation", "character", "atom", "turn", "created_at", "retconned_at"}
MUTABLE_FIELDS = [f.name for f in Remembrance._meta.fields if f.name not in FIXED_FIELDS]


class Changes:
    """Gathers changes in one simulation, whose lock the caller holds, and saves them together."""

    def __init__(self, simulation: Simulation, directory: Directory | None = None) -> None:
        self.simulation = simulation
        self.dispositions = Dispositions(simulation)
        self.directory = directory or Directory(simulation)
        self.reworder = Reworder(self.directory)
        self.turns: dict[int, Turn] = {}  # These new entries are what moves the clock.
        self.transitions: list[Transition] = []
        self.regained: list[Remembrance] = []  # Their forgetting was undone or moved.
        self._changed: dict[int, Remembrance] = {}
        self._reworded: set[int] = set()
        self._last_turns: dict[int, int] = {}  # This is the turn of each memory's latest change.
        self._known_rules: dict[tuple[UUID, int | None], AgingRules] = {}

    @cached_property
    def _aging_limit(self) -> int | None:
        return time_steps.aging_limit(self.simulation)

    def settled(self, time: int) -> int:
        """Return how far memories may age towards a time, while a step waits for the author."""
        return time_steps.settled(time, self._aging_limit)

    def next_step(self, memory: Remembrance) -> AgingStep | None:
        return next_step(memory, self._rules(memory, self.dispositions.now(memory.character_id)))

    def age(self, memory: Remembrance, until: int, clock: ClockHistory | None = None) -> None:
        self._age(memory, until, clock, lambda: self.dispositions.now(memory.character_id))

    def age_again(
        self,
        memory: Remembrance,
        until: int,
        clock: ClockHistory,
        past: Sequence[Transition] = (),
        *,
        is_retimed: bool = False,
    ) -> None:
        """Age a memory again, by the traits that its holder had at each deadline."""
        # What faded while the world had forgetting off is not lost for being replayed later.
        had_faded = any(step.kind == Fate.FADE for step in past)
        then = partial(self.dispositions.at_deadline, memory, () if is_retimed else past)
        self._age(memory, until, clock, then, only_fades=had_faded)

    def _age(
        self,
        memory: Remembrance,
        until: int,
        clock: ClockHistory | None,
        disposition_now: Callable[[], Disposition],
        *,
        only_fades: bool = False,
    ) -> None:
        while True:
            rules = self._rules(memory, disposition := disposition_now())
            step = next_step(memory, replace(rules, forgetting=False) if only_fades else rules)
            if step is None or step.due_at >= until:
                return
            # What fell due while it was pinned takes effect only once it is unpinned.
            time = step.due_at if memory.changed_at is None else max(step.due_at, memory.changed_at)
            since = self._last_turns.get(id(memory), memory.sequence)
            turn = clock.turn_passing(step.due_at, since) if clock else None
            turn = self.simulation.last_sequence if turn is None else turn
            outcome = self._outcome(memory, step)
            if step.mark and step.mark not in memory.marks:
                outcome["marks"] = [*memory.marks, step.mark]
            self.record(memory, step.fate, outcome, time, turn, disposition_id=disposition.pk)

    def wind_back(self, memory: Remembrance, undone: Sequence[Transition]) -> None:
        """Take back the last of a memory's prefetched transitions. The caller deletes them."""
        history = list(memory.transitions.all())
        kept = history[: len(history) - len(undone)]
        before = {name: value for step in reversed(undone) for name, value in step.before.items()}
        _apply(memory, before)
        memory.changed_at = kept[-1].story_time if kept else None
        self._last_turns[id(memory)] = kept[-1].sequence if kept else memory.sequence
        self.include(memory, reworded="wording" in before or "reason" in before)

    def by_hand(
        self,
        memory: Remembrance,
        kind: str,
        values: dict[str, Any],
        *,
        author: User | None,
        override: bool = False,
        always: bool = False,
    ) -> None:
        if (now := self.simulation.now) is None:  # the wall clock is no part of this story
            now = memory.learned_at if memory.changed_at is None else memory.changed_at
        turn = self.simulation.last_sequence
        origin: dict[str, Any] = {"by_hand": True, "author": author, "override": override}
        self.record(memory, kind, values, now, turn, always=always, **origin)

    def record(
        self,
        memory: Remembrance,
        kind: str,
        values: dict[str, Any],
        story_time: int,
        sequence: int,
        *,
        always: bool = False,
        **origin: Any,
    ) -> None:
        """Apply values and record the transition. Unless `always`, skip it if nothing differs."""
        after = {name: value for name, value in values.items() if getattr(memory, name) != value}
        if not (after or always):
            return
        transition = Transition(
            remembrance=memory,
            kind=str(kind),
            story_time=story_time,
            sequence=sequence,
            from_tier=memory.tier,
            from_state=memory.state,
            was_pinned=memory.pinned,
            before={name: getattr(memory, name) for name in after},
            after=after,
            **origin,
        )
        self.transitions.append(transition)
        _apply(memory, after)
        memory.changed_at, self._last_turns[id(memory)] = story_time, sequence
        self.include(memory, reworded="wording" in after or after.get("reason") == "")

    def include(self, memory: Remembrance, *, reworded: bool = False) -> None:
        """Add a new or changed remembrance to those that `save` writes."""
        if reworded:
            self._reworded.add(id(memory))
        step = self.next_step(memory)
        memory.due_at = step.due_at if step else None
        self._changed[id(memory)] = memory

    def save(self) -> None:
        memories = list(self._changed.values())
        revision = next_revision(self.simulation.pk)
        for memory in memories:
            memory.revision = revision
        stored = [memory for memory in memories if memory.pk]
        reworded = [m for m in memories if not m.pk or id(m) in self._reworded]
        insert_each(Remembrance, [memory for memory in memories if not memory.pk])
        update_each(Remembrance, stored, MUTABLE_FIELDS)
        owners = [step.remembrance.pk for step in self.transitions]
        insert_like(Transition, self.transitions, remembrance_id=owners)
        touch((self.simulation.pk, memory.character_id) for memory in memories)
        self._send_signals(reworded, {m.pk for m in memories} - {m.pk for m in stored})
        self.discard()

    def discard(self) -> None:
        self.transitions, self.regained = [], []
        self._changed, self._reworded, self._last_turns = {}, set(), {}

    def _rules(self, memory: Remembrance, disposition: Disposition) -> AgingRules:
        character = self.directory.nodes[memory.character_id]
        if (key := (character.pk, disposition.pk)) not in self._known_rules:
            self._known_rules[key] = rules_of(self.simulation, disposition.traits, character)
        return self._known_rules[key]

    def _send_signals(self, reworded: list[Remembrance], new: set[int]) -> None:
        if regained := [memory for memory in self.regained if not memory.is_set_aside]:
            signals.forgetting_undone.send(Remembrance, memories=regained)
        # A replayed history may pass through a forgetting that a later restore undid.
        forgettings = (step for step in self.transitions if step.kind == Fate.FORGET)
        steps = [step for step in forgettings if step.remembrance.is_forgotten]
        if losses := [Loss.by(step, self.turns.get(step.sequence)) for step in steps]:
            signals.remembrances_lost.send(Remembrance, losses=losses)
        if held := [m for m in reworded if not (m.is_forgotten or m.is_set_aside)]:
            signals.remembrances_worded.send(
                Remembrance, memories=held, new=new, directory=self.directory
            )

    def _outcome(self, memory: Remembrance, step: AgingStep) -> dict[str, Any]:
        match step.fate:
            case Fate.COMPRESS:
                return self.reworder.entering(memory, Tier.MEDIUM)
            case Fate.ENGRAVE:
                return self.reworder.entering(memory, Tier.LONG)
            case Fate.FADE:
                return {"state": MemoryState.FADED.value}
            case Fate.FORGET if step.mark and step.mark["trait"] == Trait.SELECTIVE:
                return forgotten(Remembrance.Reason.TRAIT)
            case Fate.FORGET:
                return forgotten(Remembrance.Reason.TIME)


def assign(row: Model, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(row, name, value)


def _apply(memory: Remembrance, values: dict[str, Any]) -> None:
    assign(memory, values)
    if "wording" in values or "details" in values:
        memory.embedding, memory.embedder = None, ""


def forgotten(reason: str) -> dict[str, Any]:
    return {"state": MemoryState.FORGOTTEN.value, "reason": str(reason), "pinned": False}


def pinned() -> dict[str, Any]:
    return {"state": MemoryState.HELD.value, "reason": "", "pinned": True}


def for_change(rows: QuerySet[Remembrance]) -> Sequence[Remembrance]:
    rows = rows.select_related("atom").defer("atom__embedding")
    return list(rows.prefetch_related(prefetch_involved()).order_by("pk"))


def delete_transitions(steps: Sequence[Transition]) -> None:
    if steps:
        Transition.objects.filter(pk__in=[step.pk for step in steps]).delete()


def next_revision(simulation_id: UUID) -> int:
    """Return a revision above all in the simulation, so that a cache can ask what has changed."""
    rows = Remembrance.objects.filter(simulation=simulation_id)
    return (rows.order_by("-revision").values_list("revision", flat=True).first() or 0) + 1


def touch(minds: Iterable[tuple[UUID, UUID]], *, is_loss: bool = False) -> None:
    """Invalidate the caches of these minds, each given as a simulation id and a character id."""
    Mind.objects.bulk_create(
        [Mind(simulation_id=sim, character_id=character) for sim, character in set(minds)],
        update_conflicts=True,
        unique_fields=["simulation", "character"],
        update_fields=["version", "epoch"] if is_loss else ["version"],
    )


def touch_holders(rows: QuerySet[Remembrance], *, revise: bool = True) -> None:
    """Invalidate the holders' caches after a change or, without `revise`, before a deletion."""
    minds = list(rows.order_by().values_list("simulation", "character").distinct())
    touch(minds, is_loss=not revise)
    for simulation in {simulation for simulation, _character in minds if revise}:
        rows.filter(simulation=simulation).update(revision=next_revision(simulation))
