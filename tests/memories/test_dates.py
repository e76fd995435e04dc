import pytest

from analysis.dates import named_dates, relative_dates
from analysis.text.language_detection import detect
from memories.recall.dates import relative_periods
from worlds.calendar import GREGORIAN

A_WEDNESDAY = GREGORIAN.parse("2023-05-10T15:00")


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("I came yesterday.", "05-09", "05-09"),
        ("It was three days ago.", "05-07", "05-07"),
        ("It was last Friday.", "05-05", "05-05"),
        ("It was last weekend.", "05-06", "05-07"),
        ("It was last week.", "05-01", "05-07"),
        ("It is next month.", "06-01", "06-30"),
        ("Das war vorgestern.", "05-08", "05-08"),
        ("Das war vor zwei Monaten.", "03-01", "03-31"),
        ("我上周五到的。", "05-05", "05-05"),
        ("我十二天前到的。", "04-28", "04-28"),
    ],
)
def test_a_relative_date_counts_from_its_own_time(text, first, last):
    [(start, end)] = relative_periods(
        relative_dates(text, detect(text, "en")), GREGORIAN, A_WEDNESDAY
    )
    assert [GREGORIAN.format(time)[:10] for time in (start, end - 1)] == [
        f"2023-{first}",
        f"2023-{last}",
    ]


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        *(
            (text, [(1203, 5, 6)])
            for text in [
                "Who came on 6 May 1203?",
                "Who came on May 6th, 1203?",
                "Who came on 1203-05-06?",
                "Wer kam am 6. Mai 1203?",
                "Wer kam am 6.5.1203?",
                "1203年5月6日谁来了？",
                "一二〇三年五月六日谁来了？",
            ]
        ),
        ("What was in March?", [(None, 3, None)]),
        ("What was it in 1203?", [(1203, None, None)]),
        ("May I ask who may march?", []),
        ("Who is in cell 9077?", []),
        ("三千年前发生了什么？", []),
    ],
)
def test_named_dates(text, dates):
    assert list(named_dates(text, detect(text, "en"))) == dates
