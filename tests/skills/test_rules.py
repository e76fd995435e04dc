import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.skills.usage import OTHER, SELF, SkillCues, shows_use
from analysis.text.language_detection import detect
from skills import levels
from skills.effects import read_effect
from skills.triggers import Circumstances, read_trigger


def test_ranks():
    assert [levels.level_text(level, "de") for level in range(1, 11)] == [
        *["Anfänger"] * 2,
        *["Fortgeschritten"] * 3,
        *["Experte"] * 2,
        *["Meister"] * 2,
        "Großmeister",
    ]
    named = ["EXPERT", "Großmeister", "大师", 7, "7", "untrained", 11, "so-so", True]
    assert list(map(levels.read_level, named)) == [6, 10, 8, 7, 7, None, None, None, None]


@pytest.mark.parametrize(
    ("before", "gained", "after"),
    [
        ((None, 15), 84, (None, 99)),
        ((None, 15), 85, (1, 0)),
        ((None, 90), 230, (3, 20)),
        ((8, 95), 10, (9, 5)),
        ((9, 95), 500, (10, 0)),
    ],
)
def test_progress_carries_over(before, gained, after):
    assert levels.after_training(*before, gained) == after


@pytest.mark.parametrize(
    ("trigger", "states", "facts", "fires"),
    [
        ("darkness", ["Dunkelheit"], {}, True),
        ("bei Dunkelheit", [], {"darkness": True}, True),
        ("darkness", ["darkness"], {"darkness": False}, False),
        ("in love", ["In Love"], {}, True),
        ("height > 10m", [], {"height": 12}, True),
        ("height > 10m", [], {"height": 10}, False),
        ("height >= 10m", [], {"height": "1000 cm"}, True),
        ("height > 10m", [], {"height": "30ft"}, False),
        ("height > 10m", [], {"height": "30 kg"}, False),
        ("height > 10m", [], {}, False),
        ("Höhe > 10 m", [], {"height": "10,5"}, True),
        ("Höhe über 10 Meter", [], {"Höhe": 12.0}, True),
        ("height > 1,000 m", [], {"height": 2}, False),
        ("高度超过10米", [], {"高度": 12}, True),
        ("temperature < -5", [], {"temperature": -6}, True),
        ("Höhe > 2.000 m", [], {"Höhe": 12}, False),
        ("height > 2m", [], {"height": 1.125}, False),
        ("高度10米以上", [], {"height": 12}, True),
        ("在黑暗中", ["darkness"], {}, True),
        ("wenn er verletzt ist", ["injured"], {}, True),
        ("always", [], {}, True),
        ("terrain = forest", [], {"terrain": "Forest"}, True),
        ("injured and not drunk", ["injured", "drunk"], {}, False),
        ("verletzt und nicht betrunken", ["injured"], {}, True),
        ("rain or depth > 3 and cold", ["cold"], {"depth": 4}, True),
    ],
)
def test_triggers(trigger, states, facts, fires):
    assert read_trigger(trigger).fires(Circumstances(states, facts)) is fires


@pytest.mark.parametrize(
    "trigger",
    [
        "",
        "height >",
        "higher than 10m",
        "not height > 10",
        "height > tall",
        "__import__('os')",
        "when the moon hangs very low",
    ],
)
def test_a_description_is_no_trigger(trigger):
    assert read_trigger(trigger) is None


@pytest.mark.parametrize(
    ("effect", "shifts"),
    [
        ("+2 Wahrnehmung", [("Wahrnehmung", 2)]),
        ("-4 Klettern, -2 Konzentration", [("Klettern", -4), ("Konzentration", -2)]),
        (
            "−1 to Hide and Seek and +3 Magie-Grundlagen",
            [("Hide and Seek", -1), ("Magie-Grundlagen", 3)],
        ),
        ("攀爬-4，专注-2", [("攀爬", -4), ("专注", -2)]),
        ("-2 penalty to Climbing checks", [("Climbing", -2)]),
        ("-1d4 Climbing", None),
        ("+2 Climbing at night", None),
        ("She trembles", None),
        ("-2 Climbing, and she trembles", None),
    ],
)
def test_effects(effect, shifts):
    assert read_effect(effect) == (shifts and tuple(shifts))


@given(
    st.text("abz <>=!+-.,0123456789me米且或²٣", max_size=20),
    st.text("0123456789e+-.,m²٣", max_size=8),
)
def test_no_text_breaks_the_readers(text, fact):
    if trigger := read_trigger(text):
        assert trigger.fires(Circumstances([], {test.name: fact for test in trigger})) in (
            True,
            False,
        )
    assert all(shift.target for shift in read_effect(text) or ())


@pytest.mark.parametrize(
    ("skill", "text", "is_used"),
    [
        ("Climbing", "{me} climbed the wall.", True),
        ("Climbing", "{me} ran to the tower and scaled it.", True),
        ("Climbing", "{me} looked up. Then she climbed.", True),
        ("Climbing", "{me} watched while {he} climbed the wall.", False),
        ("Climbing", "{me} did not climb the wall.", False),
        ("Climbing", "{me} wanted to climb the wall.", False),
        ("Climbing", "{me} slept. The sun climbed higher.", False),
        ("Climbing", "{me} said: “They climbed it.”", False),
        ("Climbing", "Did {me} climb the wall?", False),
        ("Climbing", "{me} saw a squirrel climb the tree.", False),
        ("Climbing", "{me} slept while guards climbed the wall.", False),
        ("Climbing", "{he} gave {me} a climbing rope.", False),
        ("Climbing", "In the grey morning {me} was climbing again.", True),
        ("Swimming", "{me} and {he} swam across.", True),
        ("Healing", "{me} was healed by {he}.", False),
        ("Cooking", "{me} thanked the cook.", False),
        ("Sword fighting", "The guard attacked {me} with his sword.", False),
        ("Sword fighting", "{me} won the sword fighting contest.", True),
        ("攀爬", "{me}毫不犹豫地爬上了城墙。", True),
        ("Juggling", "{me} juggles five knives.", True),
        ("Sword fighting", "{me} parried the blow.", True),
        ("Klettern", "Dann klettert {me} auf den Turm.", True),
        ("Klettern", "{me} kletterte nicht.", False),
        ("Jonglieren", "{me} jonglierte mit drei Bällen.", True),
        ("Schwertkampf", "{me} zog ihr Schwert.", True),
        ("Schwertkampf", "{me} gewann den Schwertkampf.", True),
        ("剑法", "{me}拔剑迎敌。", True),
        ("剑法", "{me}看见{he}拔剑。", False),
    ],
)
def test_use_is_told_from_mention(skill, text, is_used):
    signs = SkillCues([skill], detect(text.format(me="", he=""), "de" if "ier" in text else "en"))
    assert shows_use(text.format(me=SELF, he=OTHER), signs, is_speaker=False) is is_used
