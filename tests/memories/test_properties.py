"""Whatever the memories and the steps, time gives one result."""

import itertools
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Refusal
from memories.knowledge import Viewpoint, known, load
from memories.models import Transition
from memories.services import aging_runs, curation
from stories import entries
from worlds.calendar import DAY, GREGORIAN, HOUR
from worlds.moments import Moment
from worlds.services import nodes, worlds
from worlds.turns import Draft

START = GREGORIAN.parse("2023-11-28T12:00")  # three months on, February is too short
TEXTS = [
    "Hello.",
    "Erik carried the apples down to the market.",
    "Mira promised Erik 12 crowns. The sky was grey. A cart rolled by. " + "The day wore on. " * 9,
    "Die Räuber ermordeten ihren Vater, und sie schrie vor Angst.",
    "她学会了剑法。",
]
numbers = itertools.count()

hours = st.integers(0, 365 * 24).map(lambda n: n * HOUR)
memories = st.fixed_dictionaries(
    {
        "content": st.sampled_from(TEXTS),
        "importance": st.integers(1, 10),
        "tier": st.sampled_from(["short", "short", "medium", "long"]),
        "tags": st.sampled_from([[], ["#trauma"]]),
        "pinned": st.sampled_from([False, False, True]),
        "story_time": st.integers(0, 6 * 24).map(lambda n: START + n * HOUR),
    }
)
lines = st.tuples(
    st.sampled_from(TEXTS), st.sampled_from([0, 1, 3, 4, 50, 100, 400]), st.sets(st.integers(0, 1))
)


class Run:
    def __init__(self, owner, forgetting=True):
        world = worlds.create_world(owner=owner, title=f"w{next(numbers)}", forgetting=forgetting)
        self.simulation = world.main
        self.story = nodes.create_node(world=world, kind="story", title="Saga")
        self.cast = [
            nodes.create_node(world=world, kind="character", title=t) for t in ("Mira", "Erik")
        ]

    def remember(self, specs):
        for spec in specs:
            curation.add_memory(character=self.cast[0], simulation=self.simulation, **spec)
        return self

    def fields(self, line):
        text, day, present = line
        return {
            "body": text,
            "story_time": START + day * DAY,
            "witnesses": [self.cast[n] for n in present],
        }

    def write(self, script):
        drafts = [Draft(**self.fields(line)) for line in script]
        return entries.write_entries(
            simulation=self.simulation, story=self.story, drafts=drafts
        ).turns

    def move(self, *times):
        for time in times:
            aging_runs.move_clock(simulation=self.simulation, to=time)
        return self

    def state(self, moment=None):
        shown = "sequence learned_at tier state reason content context category triggers effects"
        views = [Viewpoint(who, self.simulation, moment or Moment()) for who in self.cast]
        return [
            [getattr(memory, name) for name in shown.split()]
            for view in views
            for memory in load(view, known(view, with_forgotten=True).order_by("sequence", "pk"))
        ]

    def history(self):
        rows = Transition.objects.filter(remembrance__simulation=self.simulation)
        rows = rows.order_by(
            "remembrance__sequence", "remembrance__character__slug", "remembrance", "pk"
        )
        return list(rows.values_list("kind", "story_time", "sequence", "before", "after"))


@settings(max_examples=30)
@given(
    st.lists(memories, min_size=1, max_size=8),
    st.lists(hours, min_size=2, max_size=12),
    st.booleans(),
)
@pytest.mark.one_database
def test_one_jump_equals_many_steps_and_a_second_run_changes_nothing(
    owner, specs, steps, forgetting
):
    times = sorted(START + step for step in steps)
    jumped = Run(owner, forgetting).remember(specs).move(times[-1])
    stepped = Run(owner, forgetting).remember(specs).move(*times)
    assert (jumped.state(), jumped.history()) == (stepped.state(), stepped.history())

    again = aging_runs.process_memories(
        character=jumped.cast[0], simulation=jumped.simulation, force=True
    )
    assert again.changes == []
    assert (jumped.state(), jumped.history()) == (stepped.state(), stepped.history())


def test_a_year_in_one_jump_equals_365_days(owner):
    specs = [
        {"content": TEXTS[2], "importance": n, "story_time": START + n * DAY} for n in range(1, 11)
    ]
    jumped = Run(owner).remember(specs).move(START + 365 * DAY)
    stepped = Run(owner).remember(specs).move(*(START + day * DAY for day in range(1, 366)))
    assert (jumped.state(), jumped.history()) == (stepped.state(), stepped.history())
    assert [state for _, _, _, state, *_ in jumped.state()] == ["forgotten"] * 6 + ["held"] * 4


@settings(max_examples=20)
@given(st.lists(lines, min_size=1, max_size=8))
def test_a_batch_equals_its_entries_one_by_one_and_each_turn_can_be_read_back(owner, script):
    batch, single = Run(owner), Run(owner)
    batch.write(script)
    for turn, line in enumerate(script, start=1):
        single.write([line])
        assert batch.state(Moment(turn=turn)) == single.state()
    assert batch.history() == single.history()


@settings(max_examples=20)
@given(st.lists(lines, min_size=1, max_size=6), lines, st.data())
def test_an_edit_equals_having_written_it_that_way(owner, script, other, data):
    position = data.draw(st.integers(0, len(script) - 1))
    corrected = (other[0], script[position][1], other[2])
    edited, direct = Run(owner), Run(owner)
    entries.revise_entry(turn=edited.write(script)[position], **edited.fields(corrected))
    direct.write([*script[:position], corrected, *script[position + 1 :]])
    assert (edited.state(), edited.history()) == (direct.state(), direct.history())


HAND_CHANGES = [
    lambda memory: curation.revise_memory(memory=memory, importance=8, override=True),
    lambda memory: curation.revise_memory(memory=memory, content="She slept.", override=True),
    lambda memory: curation.revise_memory(memory=memory, move_to="long"),
    lambda memory: curation.revise_memory(memory=memory, pin=not memory.pinned),
    lambda memory: curation.forget_memory(memory=memory, override=True),
    lambda memory: curation.restore_memory(memory=memory),
]


@settings(max_examples=40)
@given(
    st.sampled_from(TEXTS),
    st.booleans(),
    st.lists(st.sampled_from([*HAND_CHANGES, 4, 100]), max_size=6),
    st.integers(-120, 5),
)
@pytest.mark.one_database
def test_changes_by_hand_outlast_rereading_and_any_retcon(owner, text, forgetting, doings, day):
    run = Run(owner, forgetting)
    [turn] = run.write([(text, 0, {0})])
    for doing in doings:
        if isinstance(doing, int):
            run.move(run.simulation.now + doing * DAY)
        else:
            with suppress(Refusal):
                doing(turn.remembrances.get())
    worlds.update_world(world=run.simulation.world, forgetting=not forgetting)
    before, earlier = (run.state(), run.history()), turn.remembrances.get()
    entries.reread_story(simulation=run.simulation, story=run.story)
    assert (run.state(), run.history()) == before

    entries.revise_entry(turn=turn, story_time=START + day * DAY)
    later = turn.remembrances.get()
    assert (later.pinned, later.wording, later.importance) == (
        earlier.pinned,
        earlier.wording,
        earlier.importance,
    )
    assert later.content == "She slept." or not later.wording
