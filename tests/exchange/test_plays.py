import pytest

from tests.exchange.files import heard

OPENING = "ACT I\n\n[Enter Mira, Oda and Erik.]\n\nMIRA. Sit.\n\nODA. Gladly.\n\nERIK. No.\n\n"


def left_after(*directions):
    """Erik has spoken last, and Mira speaks next."""
    between = "".join(f"[{direction}]\n\n" for direction in directions)
    return heard(f"{OPENING}{between}MIRA. Listen.\n\nMIRA. That is all.")["Listen."]


@pytest.mark.parametrize(
    "direction",
    [
        "Exit Servant.",
        "Exit servant",
        "EXIT COOK",
        "Exit a Groom, running.",
        "Exit King",
        "Exit Oda's coachman",
        "Exeunt Servants.",
        "Exeunt Attendants",
        "Exeunt two Pipers",
        "The cook goes out.",
        "Pipers go out.",
        "Tom bows and leaves.",
        "The maid hands Oda a cup and goes out.",
        "The candle goes out.",
        "A maid enters. She goes out.",
        "Diener ab.",
        "Der Kutscher geht ab.",
        "Johann ab.",
        "仆人下",
        "众士兵下",
    ],
)
def test_the_exit_of_someone_with_no_lines_takes_nobody_else(direction):
    assert left_after(direction) == "Erik Mira Oda"


@pytest.mark.parametrize(
    "direction",
    [
        "Exit.",
        "Exit above",
        "EXIT RUNNING",
        "Exit Left",
        "Exit L.",
        "Exit, chased by a goose.",
        "Exit the other way",
        "Exit with Servant",
        "Slowly goes out.",
        "Takes his hat and goes out.",
        "Hands Oda a cup and goes out.",
        "The door slams. He goes out.",
        "Is led away.",
        "Geht ab.",
        "Wütend ab.",
        "Nimmt den Hut und geht ab.",
        "哭着下",
        "带仆人下",
    ],
)
def test_an_exit_that_only_says_how_is_the_last_speakers(direction):
    assert left_after(direction) == "Mira Oda"


@pytest.mark.parametrize(
    "direction", ["Exeunt severally", "Exeunt Omnes", "They go out.", "Exeunt all but the Cook"]
)
def test_all_can_go_without_being_named(direction):
    assert left_after(direction) == "Mira"


def test_one_who_goes_by_a_title_and_comes_back_was_away():
    play = f"{OPENING}[Exit Captain.]\n\nMIRA. Listen.\n\n[Enter Erik.]\n\nERIK. Well?"
    assert heard(play)["Listen."] == "Mira Oda"
