import pytest

from analysis.presence.people import People
from analysis.relationships.ties import tie_in


@pytest.mark.parametrize(
    ("statement", "tie"),
    [
        ("Jane is Oda's sister.", ("sister", "Jane", "Oda")),
        ("Oda's best friend Jane lives in Bath.", ("best friend", "Jane", "Oda")),
        ("Jane is engaged to Oda.", ("engaged", "Jane", "Oda")),
        ("Jane and Oda are married.", ("married", "Jane", "Oda")),
        ("Jane serves Oda.", ("serves", "Jane", "Oda")),
        ("Jane ist die Schwester von Oda.", ("Schwester", "Jane", "Oda")),
        ("Jane是Oda的姐姐。", ("姐姐", "Jane", "Oda")),
        ("Jane is not engaged to Oda.", None),
        ("Jane is Oda.", None),
        ("Jane gave Oda a ring.", None),
        ("Jane has a sister.", None),
    ],
)
def test_the_words_for_a_tie(statement, tie):
    assert tie_in(statement, People.called(["Jane", "Oda"]).names.mentions(statement)) == tie
