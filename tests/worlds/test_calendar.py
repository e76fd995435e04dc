from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worlds import date_formats, dates
from worlds.calendar import DAY, GREGORIAN, ImpossibleTime, UnreadableTime

parse, write = GREGORIAN.parse, GREGORIAN.format
any_time = st.integers(-(10**16), 10**16)


@given(st.datetimes(timezones=st.just(UTC)))
def test_it_agrees_with_python_where_python_can_count(moment):
    moment = moment.replace(microsecond=0)
    seconds = (moment - datetime(1970, 1, 1, tzinfo=UTC)).total_seconds()
    assert parse(moment.isoformat()) == seconds


@given(any_time)
def test_what_is_written_reads_back(time):
    assert parse(write(time)) == time
    assert date_formats.read_typed(dates.format_for_input(time, GREGORIAN), GREGORIAN, 0) == time


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-0300-03-01", "-0300-03-01T00:00:00Z"),
        ("12000-02-29T01:02", "+12000-02-29T01:02:00Z"),
        ("2024-01-15T10:30:00.123+02:00", "2024-01-15T08:30:00Z"),
        ("2024-01-15T10:30:00 02:00", "2024-01-15T08:30:00Z"),
        ("2024-01-15 23:30-0100", "2024-01-16T00:30:00Z"),
    ],
)
def test_iso_spellings(text, expected):
    assert write(parse(text)) == expected


@pytest.mark.parametrize(
    ("start", "expected"),
    [("2023-11-30", "2024-02-29"), ("2024-11-30", "2025-02-28"), ("-0001-10-31", "0000-01-31")],
)
def test_three_months_are_clamped_to_the_months_end(start, expected):
    assert GREGORIAN.add_months(parse(start), 3) == parse(expected)


@pytest.mark.parametrize(
    ("text", "part"),
    [("2023-02-29", "day"), ("2023-13-01", "month"), ("99999999999-01-01", "year")],
)
def test_an_impossible_time_names_the_part(text, part):
    with pytest.raises(ImpossibleTime, match=part):
        parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "1203-5-7 14:00",
        "7.5.1203 14:00",
        "7 May 1203, 2:00 pm",
        "May 7th, 1203 at 14:00",
        "7. Mai 1203 um 14:00 Uhr",
        "1203年5月7日 14:00",
        "+1 day",
        "+ 24h",
    ],
)
def test_times_as_people_type_them(text):
    assert date_formats.read_typed(text, GREGORIAN, parse("1203-05-06T14:00")) == parse(
        "1203-05-07T14:00"
    )


@pytest.mark.parametrize("text", ["soon", "01/02/03", "7 Smarch 1203", "+3 fortnights"])
def test_an_ambiguous_or_unknown_spelling_is_not_guessed(text):
    with pytest.raises(UnreadableTime):
        date_formats.read_typed(text, GREGORIAN, 0)


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (0.1, "two hours ago"),
        (1, "yesterday"),
        (21, "about three weeks ago"),
        (365, "about a year ago"),
    ],
)
def test_how_long_ago(days, expected):
    assert dates.ago(0, round(days * DAY), GREGORIAN) == expected
