import pytest

from analysis.contradictions import clash, parse_belief
from analysis.text.language_detection import detect
from analysis.text.words import normal_form


def why(one, other):
    def read(text):
        names = [
            ("erik", text.index(n), text.index(n) + len(n)) for n in ("Erik", "埃里克") if n in text
        ]
        return parse_belief("erik", text, names, detect(text, "en"))

    found = clash(read(one), read(other))
    assert found == clash(read(other), read(one))
    return found


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Erik is honest.", "He isn't honest.", "negation"),
        ("Erik stole the key.", "Erik did not steal the key.", "negation"),
        ("Erik can swim.", "Erik cannot swim.", "negation"),
        ("Erik has a sword.", "Erik has no sword.", "negation"),
        ("Erik likes figs.", "Erik doesn’t really love figs.", "negation"),
        ("Erik loves figs.", "Erik hates figs.", "opposites"),
        ("Erik is trustworthy.", "Erik is untrustworthy.", "opposites"),
        ("The door is locked.", "The door is unlocked.", "opposites"),
        ("Erik ist ehrlich.", "Erik ist nicht ehrlich.", "negation"),
        ("Erik hat ein Schwert.", "Erik hat kein Schwert.", "negation"),
        ("Ich liebe Feigen.", "Ich hasse Feigen.", "opposites"),
        ("Erik ist zuverlässig.", "Er ist unzuverlässig.", "opposites"),
        ("埃里克很诚实。", "埃里克不诚实。", "negation"),
        ("他有一把剑", "他没有一把剑", "negation"),
        ("埃里克喜欢无花果", "埃里克讨厌无花果", "opposites"),
        ("Erik is an honest man.", "Erik is a dishonest man.", "opposites"),
        ("Erik lebt.", "Erik ist tot.", "opposites"),
        ("他听得懂德语", "他听不懂德语", "negation"),
        ("他来了", "他没有来", "negation"),
        ("他还活着", "他已经死了", "opposites"),
    ],
)
def test_contradictions(one, other, expected):
    assert why(one, other) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Erik owns a sword.", "Erik owns a horse."),
        ("Erik loves figs.", "Erik hates plums."),
        ("Erik can open the gate.", "Erik can close the gate."),
        ("Erik likes hot tea.", "Erik likes cold tea."),
        ("Erik has a rich uncle.", "Erik has a poor uncle."),
        ("Erik may be a spy.", "Erik may not be a spy."),
        ("Erik locked the door.", "Erik unlocked the door."),
        ("Erik hat einen Freund.", "Erik hat einen Feind."),
        ("埃里克有朋友", "埃里克有敌人"),
        ("Erik loves Oda.", "Oda hates Erik."),
        ("Erik does not love figs.", "Erik does not hate figs."),
        ("Erik is not dishonest.", "Erik is honest."),
        ("Erik was alive.", "Erik is dead."),
        ("Erik owes 5 crowns.", "Erik does not owe 50 crowns."),
        ("The key is in the well.", "The key is not under the well."),
        ("Erik besitzt ein Schwert.", "Erik besitzt kein Pferd."),
        ("埃里克有一把剑", "埃里克有一匹马"),
    ],
)
def test_what_can_both_be_true(one, other):
    assert why(one, other) is None


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("  ＥＲＩＫ is...  HONEST!", "erik is honest", True),
        ("Straße", "STRASSE", True),
        ("他，很好。", "他很好", True),
        ("It is -5 degrees.", "It is 5 degrees.", False),
    ],
)
def test_normal_form(one, other, same):
    assert (normal_form(one) == normal_form(other)) is same
    assert normal_form(normal_form(one)) == normal_form(one)
