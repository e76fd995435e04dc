"""No date, step or time skip makes anyone forget unannounced, or shows the wrong time."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from analysis.meaning.rating import Rating
from tests.forms import form_in, open_form
from tests.tale import START

TRIVIA = "The soup was warm."
ERAS = {
    "months": [{"name": "Frost", "days": 28}, {"name": "Thaw", "days": 30}],
    "eras": [{"name": "FA", "first_year": 1}, {"name": "SA", "first_year": 3001}],
}


def undated(tale, body=TRIVIA):
    return tale.api.post(tale.at("saga", "/entries"), {"body": body, "witnesses": ["mira"]})


def compose(tale, pages, **typed):
    form = open_form(pages, tale.url("story", "saga"), "Add to the story")
    return form.send(**{"body": "The bread was dry.", "witnesses": "mira", **typed})


def days(tale):
    return [entry["timestamp"][:10] for entry in tale.entries()]


@pytest.mark.parametrize("day", ["1850-06-01", "3050-06-01"])
@pytest.mark.parametrize("door", ["api", "batch", "composer", "edit"])
def test_the_first_date_takes_the_undated_entries_along(rated, tale, pages, day, door):
    rated[TRIVIA] = Rating(importance=2)
    second = {"body": "The bread was dry.", "witnesses": ["mira"], "timestamp": day}
    if door == "batch":
        tale.api.post(
            tale.at("saga", "/entries"), [{"body": TRIVIA, "witnesses": ["mira"]}, second]
        )
    else:
        undated(tale)
    if door == "api":
        tale.api.post(tale.at("saga", "/entries"), second)
    elif door == "composer":
        compose(tale, pages, story_time=day)
    elif door == "edit":
        tale.api.patch(f"/entries/{undated(tale, second['body'])['id']}", {"timestamp": day})
    assert (days(tale), tale.clock[:10]) == ([day, day], day)
    assert (len(tale.held("mira")), tale.archive("mira")) == (2, [])
    tale.write("Later.", "mira", timestamp=day.replace("-06-", "-07-"))
    assert (days(tale)[:2], TRIVIA in tale.texts("mira")) == ([day, day], False)


def test_steps_and_changes_by_hand_keep_their_distance_from_the_first_date(tale, pages):
    memory = undated(tale)["memories"][0]
    claim = tale.believe("mira", "He cooks", pro=[memory])
    tale.learn("mira", "Cooking")
    compose(tale, pages, story_time="+2 days")
    tale.write("Then.", "mira", timestamp="1850-06-03T12:00:00Z")
    assert days(tale) == ["1850-06-01", "1850-06-03", "1850-06-03"]
    then = "as_of=1850-06-02T00:00:00Z"
    assert tale.texts("mira", then) == [TRIVIA]
    assert [each["id"] for each in tale.claims("mira", then)] == [claim["id"]]
    assert tale.skill("mira", "Cooking", then)["started"][:10] == "1850-06-01"


def test_a_clock_that_the_author_set_is_a_date(tale):
    tale.move_clock(START)
    undated(tale)
    tale.write("Later.", "mira", timestamp="1203-05-08")
    assert days(tale) == ["1203-05-07", "1203-05-08"]


@pytest.mark.parametrize("date", [{}, {"timestamp": "3050-06-01"}])
def test_what_was_prepared_last_week_is_not_forgotten_by_the_first_entry(tale, date):
    with time_machine.travel(timezone.now() - timedelta(days=7)):
        tale.api.post(tale.at("mira", "/memories"), {"content": TRIVIA, "importance": 1})
    tale.api.post(tale.at("saga", "/entries"), {"body": "It begins.", **date})
    assert tale.texts("mira") == [TRIVIA]


@pytest.mark.parametrize("typed", ["2 Thaw 12", "2.2.12", "12-2-2", "2 Thaw 12 SA", "3012-02-02"])
def test_a_year_without_its_era_is_in_the_era_of_the_clock(tale, pages, typed):
    tale.api.put(f"/worlds/{tale.id}/calendar", ERAS)
    tale.write(TRIVIA, "mira", timestamp="1 Thaw 12 SA")
    compose(tale, pages, story_time=typed)
    tale.write("Again.", "mira", timestamp="3 Thaw 12")
    assert days(tale) == ["3012-02-01", "3012-02-02", "3012-02-03"]
    assert len(tale.held("mira")) == 3


def test_a_step_in_the_editor_counts_from_the_entry(tale, pages):
    entry = tale.write("One.", "mira")
    tale.write("Two.", "mira", timestamp="1203-05-09")
    open_form(pages, tale.url("entry-edit", entry["id"]), "Save").send(story_time="-1 day")
    assert days(tale) == ["1203-05-06", "1203-05-09"]


def begin_scene(tale, pages, later):
    return open_form(pages, tale.url("scene-new", "saga"), "Begin scene").send(later=later)


def test_a_later_scene_shows_what_will_be_forgotten_before_it_begins(tale, pages):
    tale.write(TRIVIA, "mira")
    assert begin_scene(tale, pages, "+1 hour").status_code == 302
    asked = begin_scene(tale, pages, "+1 year")
    assert (TRIVIA in asked.text, tale.texts("mira")) == (True, [TRIVIA])
    form_in(asked, "Begin scene").send()
    assert (tale.clock[:4], tale.texts("mira")) == ("1204", [])


@pytest.mark.parametrize("goes_on", [True, False])
def test_the_last_entry_before_a_time_skip_has_its_own_time(tale, pages, goes_on):
    tale.write(TRIVIA, "mira")
    tale.move_clock("1204-05-07")
    tale.believe("mira", "He has aged")
    if goes_on:
        tale.write("A year has passed.", "mira")
    slid = {"turn": 1, "next": tale.url("memories", "mira")}
    page = pages.get(tale.url("moment"), slid, follow=True).text
    assert (TRIVIA in page, "<strong>7 May 1203, 12:00" in page) == (True, True)
    fork = tale.fork(at_turn=1)
    assert (fork.clock, fork.texts("mira"), fork.claims("mira")) == (START, [TRIVIA], [])
    assert (tale.fork("now").clock[:4], tale.texts("mira").count(TRIVIA)) == ("1204", 0)


def test_a_save_game_keeps_the_time_skip_before_its_marker(tale):
    tale.write(TRIVIA, "mira")
    tale.move_clock("1204-05-07")
    marker = tale.write("Saved.", type="note")
    tale.api.post(tale.of_world("/rewind"), {"to_turn": marker["sequence"] - 1}, 200)
    assert tale.clock[:4] == "1204"


def test_undoing_aging_says_what_it_did(tale, pages):
    tale.write(TRIVIA, "mira", "erik")
    tale.move_clock("1204-05-07")
    form = open_form(pages, tale.url("clock") + "?to=1203-05-08", "Move the clock")
    assert "The aging of 1 memory is undone." in form.send(undo_aging="on", follow=True).text
    tale.move_clock("1204-05-07")
    back = {"now": START, "undo_aging": True}
    assert tale.api.post(tale.of_world("/clock"), back, 200)["rejuvenated"] == 1
