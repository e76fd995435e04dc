"""However a state is reached, it is the state of a story that was written that way."""

import copy
import os
import random

import pytest

from stories import entries
from stories.branches import fork, rewind
from tests.stories.scripts import NOTE, Play, line, script, split
from worldream.operations import invariants
from worlds.moments import Moment

MORE = range(1, int(os.environ.get("TEST_SEEDS", 3)))
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.one_database) for seed in MORE)]
# What these do does not depend on what the characters happen to have in mind.
STEADY = "move remember weigh pin forget trait drink believe learn train stage join proclaim tell"
EVERY_KIND = (
    f"{STEADY} reword link unpin believe believe rethink resolve block unlearn rescore decide"
)


def fresh(owner, steps):
    play = Play(owner)
    play.play(steps)
    return play


@pytest.mark.parametrize("seed", SEEDS)
def test_the_state_as_of_each_turn_is_that_of_a_world_fed_only_so_far(owner, seed):
    steps = script(seed, EVERY_KIND.split(), 30)
    whole, growing, fed = fresh(owner, steps), Play(owner), 0
    for turn in range(1, whole.simulation.last_sequence + 1):
        so_far = split(steps, turn)[0]
        growing.play(so_far[fed:])
        fed = len(so_far)
        if turn % 2 == seed % 2:
            assert whole.state(Moment(turn=turn)) == growing.state(), turn


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fork_and_a_rewind_are_such_a_world_and_go_on_as_it_would(owner, seed):
    steps = script(100 + seed, EVERY_KIND.split(), 30)
    whole = fresh(owner, steps)
    ending, turn = whole.state(), random.Random(seed).randint(1, whole.simulation.last_sequence)
    so_far, rest = split(steps, turn)
    expected, forked = fresh(owner, so_far), copy.copy(whole)
    forked.simulation = fork.fork(simulation=whole.simulation, slug="fork", at_turn=turn)
    assert (forked.state(), forked.stage_now()) == (expected.state(), expected.stage_now())
    forked.play(rest)
    assert forked.state() == whole.state() == ending

    rewind.rewind(simulation=whole.simulation, to_turn=turn)
    assert (whole.state(), whole.stage_now()) == (expected.state(), expected.stage_now())
    assert forked.state() == ending
    assert list(invariants.breaches()) == []


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("change", ["body", "witnesses", "day", "delete"])
def test_a_retcon_equals_having_written_it_that_way(owner, seed, change):
    edited, rng = Play(owner), random.Random(seed)
    steps = edited.play(script(200 + seed, STEADY.split()))
    writes = [n for n, (kind, _arguments) in enumerate(steps) if kind in ("write", "tell")]
    turn, position = rng.choice([p for p in enumerate(writes, 1) if steps[p[1]][0] == "write"][1:])
    was, other = steps[position][1], line(rng, rng.choice([-9, 2, 45, 300]))
    now = NOTE if change == "delete" else was | {change: other[change]}
    rows = edited.simulation.turns.filter(sequence=turn)
    if change == "delete":
        entries.delete_entries(simulation=edited.simulation, entries=rows)
    else:
        before, after = edited.fields(**was), edited.fields(**now)
        entries.revise_entry(turn=rows.get(), **{k: v for k, v in after.items() if v != before[k]})
        edited.simulation.refresh_from_db()
    steps[position] = ("write", now)
    if now["body"] != was["body"]:  # what a belief cited is gone, and the new words are not cited
        steps = [
            (k, a | {"turn": 0} if k == "believe" and a["turn"] == turn else a) for k, a in steps
        ]
    assert writable(edited.state()) == writable(fresh(owner, steps).state())


def writable(state):
    """A retcon can leave a belief citing what was forgotten by then. That cannot be written."""
    for name in (name for name in state if name.endswith("context")):
        state[name] = [line.removesuffix(" [can no longer say why]") for line in state[name]]
    return state
