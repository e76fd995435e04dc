from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worlds import date_formats, dates
from worlds.calendar import DAY, Date, DayCount
from worlds.custom_calendar import CustomCalendar, Era, Leap, Month

pytestmark = pytest.mark.one_database

NAMES = "Frost Thaw Seed Rain Bloom Sun Hay Harvest Vine Mist Leaf Dusk Long_Night"
MOONS = {
    "months": [{"name": name.replace("_", " "), "days": 28} for name in NAMES.split()],
    "weekdays": ["Oak", "Elm", "Yew", "Fir"],
    "eras": [{"name": "AF", "first_year": 1}, {"name": "Before the Flood"}],
}

calendars = st.builds(DayCount, st.integers(-(10**5), 10**5)) | st.builds(
    CustomCalendar,
    st.lists(st.integers(1, 120), min_size=1, max_size=14).map(
        lambda lengths: tuple(Month(f"Moon {n}", days) for n, days in enumerate(lengths, 1))
    ),
    st.sampled_from([(), ("Oak",), ("Oak", "Elm", "Yew")]),
    st.sampled_from([(), (Era("AF", 10),), (Era("B.F.", None), Era("AF", -3), Era("AF 2", 50))]),
    st.none() | st.builds(Leap, st.just(1), st.integers(2, 9)),
    st.integers(-(10**6), 10**6),
)


@given(calendars, st.integers(-(10**13), 10**13))
def test_any_time_reads_back_and_each_day_follows_the_last(calendar, time):
    assert calendar.parse(calendar.format(time)) == time
    assert date_formats.read_typed(dates.format_for_input(time, calendar), calendar, 0) == time
    assert date_formats.read_date(dates.format_time(time, calendar), calendar) == time - time % 60
    (year, month, day), following = calendar.date(time)[:3], calendar.date(time + DAY)[:3]
    if day < calendar.days_in(year, month):
        assert following == (year, month, day + 1)
    else:
        is_last = month == calendar.months_per_year
        assert following == ((year + 1, 1, 1) if is_last else (year, month + 1, 1))


@given(calendars, st.integers(0, 10**10))
def test_no_span_of_a_day_or_more_is_called_nothing(calendar, seconds):
    assert calendar.span(0, DAY + seconds).amount >= 1


def test_a_leap_day_comes_in_the_years_that_the_rule_divides():
    calendar = CustomCalendar((Month("A", 10), Month("B", 5)), leap=Leap(2, 4))
    starts = [calendar.seconds(Date(year)) // DAY for year in range(-4, 6)]
    lengths = [later - earlier for earlier, later in pairwise(starts)]
    assert lengths == [16, 15, 15, 15, 16, 15, 15, 15, 16]


@pytest.fixture
def moons(tale):
    tale.api.put("/worlds/vale/calendar", MOONS)
    return tale


def test_thirteen_months_two_eras_and_a_negative_year(moons, pages):
    loan = moons.write(
        "Erik lent her the brass key.", "mira", timestamp="27 Dusk 1 Before the Flood"
    )
    older = moons.remember("mira", "A comet.", timestamp="-0299-13-28", tier="long")
    assert loan["timestamp"] == "0000-12-27T00:00:00Z"
    moons.move_clock("0000-13-03")
    memory = moons.memory("mira", loan["memories"][0])
    assert (memory["tier"], memory["decay_at"]) == ("medium", "0001-02-27T00:00:00Z")
    assert moons.tiers("mira")["stats"]["oldest_memory"] == older["timestamp"]

    moons.move_clock("27 Thaw 1 AF")
    text = moons.context("mira", "key comet")["text"]
    assert "[about three months ago] Erik lent" in text
    assert "[about 299 years ago] A comet." in text
    for question in ("What happened in Dusk?", "And on 27 Dusk 1 Before the Flood?"):
        assert moons.recall("mira", question) == ["Erik lent her the brass key."]
    assert moons.recall("mira", "What happened in December?") == []
    assert "Yew, 27 Dusk 1 Before the Flood, 00:00" in pages.get(moons.url("story", "saga")).text
    moons.move_clock("0001-02-27T00:00:01")
    assert moons.texts("mira") == ["A comet."]


@pytest.mark.parametrize(
    ("time", "rule"),
    [
        ("0001-14-01", "in this calendar, the month must be from 1 to 13"),
        ("29 Long Night 3 AF", "in Long Night, the day must be from 1 to 28"),
        ("1 Frost 0 AF", "in AF, the year must be from 1 to"),
        ("7 May 1203", "months are Frost, Thaw"),
    ],
)
def test_an_impossible_date_names_its_rule(moons, time, rule):
    assert rule in moons.api.post("/worlds/vale/clock", {"now": time}, 400)["detail"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"months": []}, "months"),
        ({"months": [{"name": "A", "days": 0}]}, "months"),
        ({"months": [{"name": "A", "days": 3}, {"name": "a", "days": 3}]}, "months"),
        ({"weekdays": ["1st"]}, "weekdays"),
        ({"eras": [{"name": "Lone"}]}, "eras"),
        ({"leap": {"month": 14, "every": 4}}, "leap"),
        ({"kind": "days"}, "months"),
        ({"today": "40 Frost 3"}, "today"),
    ],
)
def test_bad_rules_are_refused_by_name(tale, change, field):
    tale.write("It rained.", "mira")
    assert list(tale.api.put("/worlds/vale/calendar", MOONS | change, 400)["fields"]) == [field]
    assert tale.api.get("/worlds/vale/calendar")["kind"] == "gregorian"


def test_a_story_under_way_keeps_its_intervals_and_ages_by_the_new_months(tale):
    first = tale.write("Erik lent her the brass key.", "mira")
    tale.move_clock("1203-05-17T12:00")
    tale.api.put("/worlds/vale/calendar", MOONS | {"today": "5 Seed 40 AF"})
    assert tale.api.get("/worlds/vale/clock")["now"] == "0040-03-05T12:00:00Z"
    assert tale.entries()[0]["timestamp"] == "0040-02-23T12:00:00Z"
    tale.move_clock("0040-05-24")
    assert tale.memory("mira", first["memories"][0])["state"] == "forgotten"


def test_the_form_reads_back_what_it_saved(tale, pages):
    form = {
        "kind": "invented",
        "months-name": ["Frost", "Thaw", ""],
        "months-value": ["30", "31", ""],
        "eras-name": ["BF", "AF"],
        "eras-value": ["", "1"],
        "leap_month": "thaw",
        "leap_every": "4",
    }
    assert pages.post(tale.url("calendar"), form).status_code == 302
    assert tale.api.get("/worlds/vale/calendar")["leap"] == {"month": 2, "every": 4}
    assert 'value="31"' in pages.get(tale.url("calendar")).text
    entry = tale.api.post(tale.at("saga", "/entries"), {"body": "It begins."})
    assert entry["timestamp"] == "0001-01-01T08:00:00Z"
