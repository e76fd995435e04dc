import pytest

from profiles.hours import DAYS, read_days, read_hours, spans


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        *(
            (typed, "09:00-18:00")
            for typed in [
                "9-18",
                "9:00 – 18:00",
                "9am-6pm",
                "9 a.m. to 6 p.m.",
                "9-6pm",
                "9-6",
                "0900-1800",
                "von 9 bis 18 Uhr",
                "9.00-18.00",
                "9h-18h",
                "上午9点到下午6点",
                "９：００～１８：００",
            ]
        ),
        ("1-5pm", "13:00-17:00"),
        ("1-5", "13:00-17:00"),
        ("08:30-5", "08:30-17:00"),
        ("22-6", "22:00-06:00"),
        ("10pm-6am", "22:00-06:00"),
        ("09:00-05:00", "09:00-05:00"),
        ("noon to midnight", "12:00-24:00"),
        ("9点半-12点", "09:30-12:00"),
        ("9-12, 13-17:30", "09:00-12:00,13:00-17:30"),
        ("9-12, 1-5", "09:00-12:00,13:00-17:00"),
        ("14-18, 10-12", "14:00-18:00,10:00-12:00"),
        ("14-18, 7-9", "14:00-18:00,07:00-09:00"),
        ("2-6, 10-12", "14:00-18:00,10:00-12:00"),
        ("2pm-6pm, 9-11", "14:00-18:00,09:00-11:00"),
        ("2-6, 8-1", "14:00-18:00,08:00-13:00"),
        ("6pm-10pm, 7-9", "18:00-22:00,07:00-09:00"),
        ("9-12, 2-4, 6-8", "09:00-12:00,14:00-16:00,18:00-20:00"),
        ("9-5, 9-11", "09:00-17:00,21:00-23:00"),
        ("9-17, 7-9", "09:00-17:00,07:00-09:00"),
        ("Closed", "off"),
        ("9-25", None),
        ("9:60-10", None),
        ("13pm-14pm", None),
        ("09:00-09:00", None),
        ("mornings", None),
        ("9", None),
    ],
)
def test_hours(typed, stored):
    assert read_hours(typed) == stored
    assert stored is None or read_hours(stored) == stored


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        *((typed, DAYS[:1]) for typed in ["Monday", "MON", "Mo.", "montags", "周一", "星期一"]),
        *((typed, DAYS[:5]) for typed in ["Mon-Fri", "Mo–Fr", "weekdays", "周一至周五"]),
        ("Sun-Mon", ("sunday", "monday")),
        ("Tues, Thurs", ("tuesday", "thursday")),
        ("Funday", None),
        ("M", None),
    ],
)
def test_days(typed, days):
    assert read_days(typed) == days


def test_a_night_shift_is_drawn_in_two_parts():
    assert spans("22:00-06:00") == [(1320, 1440), (0, 360)]
