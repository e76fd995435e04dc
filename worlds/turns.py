"""Stores story entries. `stories.entries` wraps these and derives the memories."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from analysis.passing_time import TimeStep
from analysis.text.words import digest
from core.bulk_writes import add_each
from core.errors import at_position, require_editable, require_text, validate
from worlds import signals, time_steps
from worlds.clock import latest
from worlds.directory import require_visible
from worlds.models import Doubt, Node, Scene, Simulation, Turn
from worlds.moments import Moment
from worlds.services import factions, scenes

WITNESS_KINDS = (Node.Kind.CHARACTER, Node.Kind.FACTION)  # A faction stands for its members.
EDITABLE = {
    *("body", "type", "speaker", "witnesses", "place", "event_type", "scene"),
    *("story_time", "is_relative", "importance"),
}


@dataclass(frozen=True, kw_only=True)
class Draft:
    """An entry to be written. Fields that are None are taken from the scene or the clock."""

    body: str
    type: str | None = None
    speaker: Node | None = None
    witnesses: Sequence[Node] | None = None
    story_time: int | None = None
    is_relative: bool = False  # Its time was given as a step from the clock.
    passes: TimeStep | None = None  # It moves a story clock, unless `story_time` is given.
    is_tentative: bool = False  # Nothing ages by `passes` until the author accepts it.
    scene: str | None = None
    place: Node | None = None
    event_type: str = ""
    external_id: str = ""
    importance: int | None = None  # None leaves it to a model.
    retells: UUID | None = None  # the speaker's memory that is retold; an empty body repeats it
    is_lie: bool = False
    is_guessed: bool = False
    is_private: bool = False
    doubts: Sequence[Doubt] = ()  # They are unsaved, and have no entry yet.

    @property
    def is_dated(self) -> bool:
        return self.story_time is not None and not self.is_relative


class WrittenTurn(NamedTuple):
    turn: Turn
    witnesses: list[Node]
    clock: int  # what the clock showed afterwards


class AppendedTurns(NamedTuple):
    turns: list[Turn]  # one for each draft, including those that were known already
    new: list[WrittenTurn]


def turns_of(simulation: Simulation, story: Node) -> QuerySet[Turn]:
    return with_people(Turn.objects.filter(simulation=simulation, story=story))


def with_people(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    return turns.select_related("scene", "speaker", "place", "story").prefetch_related("witnesses")


def version_of_entries(turns: QuerySet[Turn]) -> str:
    """Return a digest that changes when one of these entries is edited, deleted or replaced."""
    rows = turns.order_by("sequence", "witnesses__id")
    return digest(*rows.values_list("pk", "body", "speaker", "story_time", "witnesses"))


def append_turns(
    simulation: Simulation, story: Node, drafts: Sequence[Draft], positions: Sequence[int | None]
) -> AppendedTurns:
    """Number the drafts, give them witnesses and move the clock. The caller holds the lock.

    A refusal names its draft's position in the batch, if it has one.
    """
    require_visible(simulation, [story], field="story", kind=Node.Kind.STORY)
    known = by_external_id(simulation, story, drafts)
    builder = _TurnBuilder(simulation, story)
    appended, doubts = AppendedTurns([], []), list[Doubt]()
    for position, draft in zip(positions, drafts, strict=True):
        if (turn := known.get(draft.external_id)) is None:
            with at_position(position):
                appended.new.append(builder.build(draft))
            turn = appended.new[-1].turn
            for doubt in draft.doubts:
                doubt.turn = turn
            doubts += draft.doubts
            if draft.external_id:
                known[draft.external_id] = turn
        appended.turns.append(turn)
    if appended.new:
        _store(appended.new)
        Doubt.objects.bulk_create(doubts)
        scenes.make_current(appended.new[-1].turn.scene)
        simulation.save(update_fields=["story_time", "last_sequence"])
    return appended


def change_turn(turn: Turn, changes: dict[str, Any]) -> list[Node]:
    """Apply an edit and return the witnesses. The caller holds the lock and corrects the clock."""
    old_body = turn.body
    witnesses = apply_edit(turn, changes)
    turn.save()
    turn.witnesses.set(witnesses)
    if "speaker" in changes:
        turn.doubts.filter(kind=Doubt.Kind.SPEAKER).delete()
    if turn.body != old_body:
        signals.turn_reworded.send(Turn, turn=turn, old_body=old_body)
    return witnesses


def apply_edit(turn: Turn, changes: dict[str, Any]) -> list[Node]:
    """Check an edit, set it on the turn and return the witnesses. The caller saves both."""
    require_editable(changes, EDITABLE)
    present = [w for w in turn.witnesses.all() if not (turn.speaker_implied and w == turn.speaker)]
    if "witnesses" in changes:  # Sending the implied speaker back keeps them implied.
        implied = turn.speaker if turn.speaker_implied and "speaker" not in changes else None
        present = [witness for witness in changes["witnesses"] if witness != implied]
    if changes.get("story_time", turn.story_time) != turn.story_time:
        turn.step_seconds, turn.is_tentative = 0, False  # The author's time replaces the step.
    for name in changes.keys() - {"witnesses", "scene"}:
        setattr(turn, name, changes[name])
    turn.is_guessed &= "witnesses" not in changes
    turn.is_timed |= "story_time" in changes
    if "scene" in changes:
        turn.scene = scenes.scene_named(turn.simulation, turn.story, changes["scene"])
    return _validate(turn, present)


class _TurnBuilder:
    """Turns a batch of drafts into unsaved turns, keeping track of the scene and the clock."""

    def __init__(self, simulation: Simulation, story: Node) -> None:
        self.simulation, self.story = simulation, story
        current = scenes.current_scene(simulation, story)
        self.scene_name = current.name if current else ""
        self.visited: dict[str, tuple[Scene, list[Node]]] = {}

    def build(self, draft: Draft) -> WrittenTurn:
        simulation = self.simulation
        scene, cast = self._enter(draft.scene)
        simulation.last_sequence += 1
        turn = Turn(
            simulation=simulation,
            story=self.story,
            scene=scene,
            sequence=simulation.last_sequence,
            story_time=simulation.present if draft.story_time is None else draft.story_time,
            is_timed=draft.story_time is not None or simulation.is_real,
            is_relative=draft.is_relative,
            type=draft.type or (Turn.Type.DIALOG if draft.speaker else Turn.Type.NARRATION),
            body=draft.body,
            speaker=draft.speaker,
            place=draft.place or scene.place,
            event_type=draft.event_type,
            external_id=draft.external_id,
            importance=draft.importance,
            is_guessed=draft.is_guessed,
            is_private=draft.is_private,
        )
        if draft.passes and draft.story_time is None and not simulation.is_real:
            _let_pass(turn, draft.passes, is_tentative=draft.is_tentative)
        witnesses = _validate(turn, cast if draft.witnesses is None else draft.witnesses)
        if not simulation.is_real:  # A flashback never moves the clock back.
            simulation.story_time = latest(simulation.story_time, turn.story_time)
        return WrittenTurn(turn, witnesses, simulation.present)

    def _enter(self, name: str | None) -> tuple[Scene, list[Node]]:
        self.scene_name = self.scene_name if name is None else name
        if self.scene_name not in self.visited:
            scene = scenes.scene_named(self.simulation, self.story, self.scene_name)
            self.visited[self.scene_name] = (scene, list(scene.cast.all()))
        return self.visited[self.scene_name]


def _let_pass(turn: Turn, step: TimeStep, *, is_tentative: bool) -> None:
    seconds = time_steps.seconds_in(step, turn.simulation.world.calendar, turn.story_time)
    if seconds > 0:
        turn.story_time += seconds
        turn.step_seconds, turn.is_tentative = seconds, is_tentative
        turn.is_timed = turn.is_relative = True


def _validate(turn: Turn, witnesses: Sequence[Node]) -> list[Node]:
    """Validate a turn, and return its witnesses. The speaker is always one of them."""
    require_text(turn.body, "body")
    validate(turn)
    require_visible(turn.simulation, [turn.speaker], field="speaker", kind=Node.Kind.CHARACTER)
    witnesses = factions.expand_factions(turn.simulation, witnesses, Moment(turn=turn.sequence - 1))
    require_visible(turn.simulation, witnesses, field="witnesses", kind=Node.Kind.CHARACTER)
    require_visible(turn.simulation, [turn.place], field="place", kind=Node.Kind.PLACE)
    turn.speaker_implied = turn.speaker is not None and turn.speaker not in witnesses
    turn.former_speaker = "" if turn.speaker else turn.former_speaker
    return list(dict.fromkeys([*witnesses, turn.speaker] if turn.speaker else witnesses))


def by_external_id(simulation: Simulation, story: Node, drafts: Sequence[Draft]) -> dict[str, Turn]:
    turns = Turn.objects.filter(simulation=simulation, story=story).exclude(external_id="")
    turns = turns.order_by()  # Otherwise SQLite reads the whole story in order to sort it.
    wanted = [draft.external_id for draft in drafts if draft.external_id]
    return {turn.external_id: turn for turn in turns.filter(external_id__in=wanted)}


def _store(written: Sequence[WrittenTurn]) -> None:
    Turn.objects.bulk_create(turn for turn, *_rest in written)
    pairs = [(turn, witness) for turn, witnesses, _clock in written for witness in witnesses]
    add_each(Turn, "witnesses", pairs)
