"""Narration moves the clock, and a chat's step ages nothing until the author accepts it."""

import io

import pytest
from django.db import transaction

from analysis.passing_time import TimeStep
from memories.services import aging_runs
from stories import entries
from stories.set_aside import restore_entries, set_aside
from tests.forms import open_form
from tests.tale import START, Tale
from transfer.archive import reader, writer
from transfer.importers.files import Zip
from worlds import time_steps
from worlds.turns import Draft

TRIVIA = "The soup was warm."
YEAR, LATER = TimeStep(1, "year"), "1204-05-07T12:00:00Z"


def write(tale, *drafts):
    given = [Draft(witnesses=[tale.node("mira")], **fields) for fields in drafts]
    simulation, story = tale.world.main, tale.node("saga")
    return entries.write_entries(simulation=simulation, story=story, drafts=given).turns


def remembers(tale):
    return TRIVIA in tale.texts("mira")


def decide(tale, how, status=200, **given):
    return tale.api.post(tale.of_world(f"/clock/{how}"), given, status)


def swipe(tale, turn, *, back=False):
    with transaction.atomic():
        (simulation := tale.world.main).lock()
        rows = simulation.turns.filter(pk=turn.pk)
        restore_entries(simulation, rows) if back else set_aside(simulation, rows, None)


@pytest.fixture
def step(tale):
    tale.write(TRIVIA, "mira")
    year = {"body": "A year passes.", "passes": YEAR, "is_tentative": True}
    return write(tale, year, {"body": "The bread was dry."})[0]


def test_steps_add_up_within_a_batch_and_age_memories(tale):
    tale.write(TRIVIA, "mira")
    weeks = {"body": "Later.", "passes": TimeStep(3, "week")}
    write(tale, weeks, {"body": "Rain."}, {"body": "Later still.", "passes": YEAR})
    days = [entry["timestamp"][:10] for entry in tale.entries()]
    assert days == ["1203-05-07", "1203-05-28", "1203-05-28", "1204-05-28"]
    assert not remembers(tale)


def test_the_first_entry_steps_by_the_worlds_own_calendar(tale):
    rules = {"months": [{"name": "Frost", "days": 20}], "weekdays": ["A", "B", "C"]}
    tale.api.put(f"/worlds/{tale.id}/calendar", {"kind": "invented", **rules})
    write(tale, {"body": "One.", "passes": TimeStep(2, "week")}, {"body": "Two.", "passes": YEAR})
    assert tale.world.main.now - tale.world.calendar.opening == 26 * 86400


def test_a_date_or_a_real_clock_outranks_a_step(tale, api):
    [dated] = write(tale, {"body": "Later.", "passes": YEAR, "story_time": 5})
    [real] = write(Tale(api, "now", clock="real"), {"body": "Later.", "passes": YEAR})
    assert (dated.story_time, dated.step_seconds, real.step_seconds) == (5, 0, 0)


def test_a_step_is_worded_for_users():
    assert time_steps.describe(TimeStep(3, "week")) == "3 weeks"
    assert time_steps.describe(YEAR, "de") == "1 Jahr"


def test_a_waiting_step_dates_the_lines_and_nothing_forgets(tale, step):
    first = tale.entries()[0]
    tale.write("The tea was weak.", "mira")
    tale.api.patch(f"/entries/{first['id']}", {"witnesses": ["mira", "erik"]})
    tale.api.post(tale.at("mira", "/memories/process"), {"force": True}, 200)
    tale.api.post(tale.at("saga", "/reread"), status=204)
    aging_runs.catch_up(simulation=tale.world.main)
    assert aging_runs.simulations_with_something_due() == []
    assert (tale.clock, remembers(tale), tale.texts("erik")) == (LATER, True, [TRIVIA])
    assert f"[about a year ago] {TRIVIA}" in tale.context("mira", "soup")["text"]


def test_accepting_forgets_what_was_shown_and_a_rewind_brings_it_back(tale, step):
    shown = tale.api.get(tale.of_world("/clock/waiting"))
    assert [each["entry_id"] for each in shown["steps"]] == [str(step.pk)]
    accepted = decide(tale, "accept")
    assert (accepted["changes"], accepted["steps"]) == (shown["changes"], [])
    assert not remembers(tale)
    assert not remembers(tale.fork("after", at_turn=2))
    assert remembers(tale.fork("before", at_turn=1))


def test_moving_the_clock_on_accepts_the_step(tale, step):
    assert tale.move_clock("1204-05-08")["counts"]["forgotten"] == 1
    assert tale.api.get(tale.of_world("/clock/waiting"))["steps"] == []


@pytest.mark.parametrize("how", ["take back", "swipe", "delete", "erase", "reword", "story"])
def test_a_line_takes_its_time_with_it(tale, step, how):
    other = tale.add("story", "Other")
    tale.api.post(tale.at(other["slug"], "/entries"), {"body": "Elsewhere."})
    memory = tale.remember("mira", "A cup fell.", importance=1)
    atom = step.remembrances.get().atom_id
    {
        "take back": lambda: decide(tale, "take-back", entry_id=str(step.pk)),
        "swipe": lambda: swipe(tale, step),
        "delete": lambda: tale.api.delete(f"/entries/{step.pk}"),
        "erase": lambda: tale.api.delete(f"/memory-atoms/{atom}?with_entry=true"),
        "reword": lambda: tale.api.patch(f"/entries/{step.pk}", {"body": "It rains."}),
        "story": lambda: tale.api.delete(tale.at("saga")),
    }[how]()
    aging_runs.catch_up(simulation=tale.world.main)
    assert tale.clock == START
    assert memory["content"] in tale.texts("mira")


def test_a_step_that_was_typed_later_moves_back_too(tale, step):
    write(tale, {"body": "Dusk.", "story_time": step.story_time + 3600, "is_relative": True})
    decide(tale, "take-back")
    assert (tale.clock, remembers(tale)) == ("1203-05-07T13:00:00Z", True)


def test_a_first_entrys_step_can_be_taken_back(tale):
    first, _second = write(
        tale, {"body": "Later.", "passes": YEAR, "is_tentative": True}, {"body": "Rain."}
    )
    decide(tale, "take-back")
    assert tale.world.main.now == first.story_time - first.step_seconds


def test_a_line_that_comes_back_waits_again(tale, step):
    swipe(tale, step)
    swipe(tale, step, back=True)
    assert (tale.clock, remembers(tale)) == (LATER, True)


def test_swiping_an_accepted_step_away_brings_the_memories_back(tale, step):
    decide(tale, "accept")
    swipe(tale, step)
    assert (tale.clock, remembers(tale)) == (START, True)
    decide(tale, "take-back", 400, entry_id=str(step.pk))


def test_a_reworded_step_waits_with_its_new_length(tale, step):
    tale.api.patch(f"/entries/{step.pk}", {"body": "*Two months pass.*"})
    assert (tale.clock, remembers(tale)) == ("1203-07-07T12:00:00Z", True)


def test_each_fork_decides_for_itself(tale, step):
    fork = tale.fork()
    decide(fork, "accept")
    assert (remembers(tale), remembers(fork)) == (True, False)


def test_an_archive_keeps_the_step_waiting(tale, step):
    file = io.BytesIO()
    writer.pack(world=tale.world, user=tale.api.user, file=file)
    copy = reader.unpack(packed=Zip(file), user=tale.api.user, slug="copy", report=lambda n: None)
    assert time_steps.aging_limit(copy.main) == time_steps.aging_limit(tale.world.main)


def test_the_story_page_offers_both_choices(tale, step, pages):
    assert TRIVIA in pages.get(tale.url("time-accept")).text
    open_form(pages, tale.url("story", "saga"), "Take back").send()
    assert tale.clock == START
    assert "No time is waiting" in pages.get(tale.url("time-accept")).text
