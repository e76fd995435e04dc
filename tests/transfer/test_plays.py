import pytest

from tests.transfer.files import heard, read

OPENING = "ACT I\n\n[Enter Mira, Oda and Erik.]\n\nMIRA. Sit.\n\nODA. Gladly.\n\nERIK. No.\n\n"


def left_after(*directions):
    """Erik has spoken last, and Mira speaks next."""
    between = "".join(f"[{direction}]\n\n" for direction in directions)
    return heard(f"{OPENING}{between}MIRA. Listen.\n\nMIRA. So.\n\nMIRA. Hm.")["Listen."]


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


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("SCENE. A street.", "SCENE. A street"),
        ("Scene: A street", "Scene: A street"),
        ("SCENE.--A street. It rains.", "SCENE.--A street"),
        ("**Scene:** A street", "Scene: A street"),
        ("[Scene: A street.]", "Scene: A street"),
        ("SCENE: A street with " + "very " * 50 + "old houses.", "SCENE"),
        ("The scene changes to a street.", "The scene changes to a street"),
        ("Szene: Eine Gasse.", "Szene: Eine Gasse"),
        ("Verwandlung.", "Verwandlung"),
        ("Zweite Scene", "Zweite Scene"),
        ("场景：街上。", "场景：街上"),
        ("【地点：街上】", "地点：街上"),
        ("场景二", "场景二"),
    ],
    ids=range(13),
)
def test_a_scene_needs_no_number(heading, name):
    play = read(f"{OPENING}{heading}\n\nMIRA. Wet.\n\nODA. Very.")
    last = play.entries[-1]
    assert (last.scene, last.witnesses) == (f"ACT I, {name}", ("Mira", "Oda"))
    assert list(play.figures) == ["Mira", "Oda", "Erik"]


def test_what_follows_the_place_in_a_heading_sets_the_stage():
    lines = heard(
        f"{OPENING}SCENE: A yard. Erik is on a bench,\nwhittling.\n\n"
        "MIRA. Wet.\n\nMIRA. So.\n\nMIRA. Hm."
    )
    assert (lines["No."], lines["Wet."]) == ("Erik Mira Oda", "Erik Mira")


def test_the_setting_of_a_play_or_of_a_numbered_scene_opens_no_other():
    opening = OPENING.replace("ACT I", "ACT I\n\nSCENE II\n\nScene: A hall.")
    play = read(f"The Ferry\n\nSCENE: An island.\n\n{opening}MIRA. So.\n\nODA. Yes.")
    assert (play.title, {entry.scene for entry in play.entries}) == (
        "The Ferry",
        {"ACT I, SCENE II"},
    )
    assert play.entries[0].body == "Scene: A hall"


def test_the_word_scene_in_a_speech_is_no_heading():
    play = read(f"{OPENING}MIRA. Do not make a\nscene. Sit down.\n\nODA. Yes.")
    assert {entry.scene for entry in play.entries} == {"ACT I"}


@pytest.mark.parametrize(
    "directions",
    [
        ["Erik hides behind the arras."],
        ["Exit Erik behind the curtain."],
        ["Erik slips into the closet and hides."],
        ["Withdraws and listens."],
        ["Erik withdraws, but listens."],
        ["He goes out. He listens at the door."],
        ["Erik retires"],
        ["Retires."],
        ["Stands aside."],
        ["Exit Erik.", "Enter Erik, unseen."],
        ["Exit Erik.", "Enter Erik, behind."],
        ["Exit Erik.", "Enter Erik apart."],
        ["Exit Erik.", "Erik listens at the keyhole."],
        ["Erik versteckt sich."],
        ["Geht hinaus und lauscht."],
        ["躲到屏风后"],
    ],
    ids=" ".join,
)
def test_a_hidden_listener_goes_on_hearing(directions):
    assert left_after(*directions) == "Erik Mira Oda"
    assert left_after(*directions, "Exeunt all but Mira.") == "Erik Mira"
    assert left_after(*directions, "Exit Erik.") == "Mira Oda"


@pytest.mark.parametrize(
    "direction",
    [
        "Erik withdraws.",
        "Erik retires to bed.",
        "Exit Erik, unseen.",
        "Exit Erik, hiding his face.",
        "Erik hides the key and goes out.",
        "Erik listens at the door and goes out.",
        "Exit Erik; Oda hides.",
        "Oda retires; exit Erik.",
        "Exit Erik. Oda listens.",
    ],
)
def test_not_everyone_who_goes_quietly_stays_to_listen(direction):
    assert left_after(direction) == "Mira Oda"


def test_a_hidden_listener_hears_no_aside_and_no_later_scene():
    later = "SCENE II\n\nMIRA. So.\n\nMIRA. Hm."
    lines = heard(f"{OPENING}[Erik hides.]\n\nMIRA. [Aside to her] Hush.\n\n{later}")
    assert (lines["Hush."], lines["So."]) == ("Mira Oda", "Mira")


WALK = "I walked down to the ferry, and the water was as grey as the sky above it.\n"


@pytest.mark.parametrize("gap", ["", "\n"], ids=["no empty lines", "one above each name"])
@pytest.mark.parametrize(
    ("opening", "chapter"),
    [
        ("", WALK + '"You are late," the ferryman said.\n'),
        ("", "Ich ging zur Fähre.\n„Du kommst spät“, sagte der Fährmann.\n"),
        ("PROLOGUE\nIt began in May.\n", WALK * 6),
        ("", WALK * 6 + "Thunder rolled. Mira counted.\nExit signs glowed on the deck.\n"),
    ],
    ids=["dialogue", "german", "prologue", "words of the stage"],
)
def test_chapters_that_are_headed_by_names_make_no_play(opening, chapter, gap):
    novel = read(opening + "".join(f"{gap}{name}\n{chapter}" for name in ["MIRA", "ERIK"] * 3))
    assert novel.format == "prose"
    assert [entry.scene for entry in novel.entries if entry.opens][-2:] == ["MIRA (3)", "ERIK (3)"]


def test_a_play_may_quote_someone_and_have_long_speeches():
    speeches = "".join(f"{name}\n{WALK * 6}" for name in ["MIRA", "ERIK"] * 3)
    assert read(f'Enter Mira and Erik\n{speeches}MIRA\n"Go," he said.\n').format == "play"


@pytest.mark.parametrize("contents", ["", "ACT I\nACT II\n\n"], ids=["plain", "with contents"])
def test_two_plays_in_one_file_are_both_kept_and_apart(contents):
    first = f"The Ferry\n\n{contents}{OPENING}MIRA. Farewell.\n\n"
    second = "ACT I\n\n[Enter Pim and Rue.]\n\nPIM. Snow.\n\nRUE. Again?\n\nPIM. Again."
    lines = {e.body: (e.scene, " ".join(e.witnesses)) for e in read(first + second).entries}
    assert lines["Sit."] == lines["Farewell."] == ("ACT I", "Erik Mira Oda")
    assert lines["Snow."] == ("ACT I (2)", "Pim Rue")


@pytest.mark.parametrize(
    "letter",
    [
        "[Reads.] 'The mill is sold. Come home.' So he writes.",
        "He writes:\n\n    The mill is sold.\n    Come home.\n\nSo he writes.",
        "[Reads.]\n\n_The mill is sold. Come home._\n\nSo he writes.",
        "He writes:\nSir: The mill is sold.\nPostscript. Come home.\nSo he writes.",
        "He writes:\n\n'The mill is sold. Come home.\nYOUR UNCLE.'\n\nSo he writes.",
        "He writes:\n\nThe mill is sold. Come home.\n\nUNCLE TOM.\n\nSo he writes.",
    ],
    ids=["in the line", "set off", "in italics", "with labels", "quoted", "signed"],
)
def test_a_letter_that_is_read_aloud_is_its_readers_speech(letter):
    play = read(f"{OPENING}MIRA. {letter}\n\nODA. Sold!\n\nERIK. Good.")
    assert list(play.figures) == ["Mira", "Oda", "Erik"]
    for words in ("mill is sold", "Come home", "So he writes"):
        [entry] = [entry for entry in play.entries if words in entry.body]
        assert (entry.speaker, entry.witnesses) == ("Mira", ("Erik", "Mira", "Oda"))


GUARDS = "ACT I\n\n[Enter Mira and two Guards.]\n\nFIRST GUARD. Halt.\n\nSECOND GUARD. Stand.\n\n"


@pytest.mark.parametrize(
    ("directions", "hearers"),
    [
        (["Enter Mira and the Guards."], "First Guard Mira Second Guard"),
        (["Enter Mira and Guards."], "Mira"),
        (["Enter Mira and the Guards.", "The Guards bow and withdraw."], "Mira"),
    ],
)
def test_a_known_group_comes_and_goes_as_one(directions, hearers):
    between = "".join(f"[{direction}]\n\n" for direction in directions)
    assert heard(f"{GUARDS}ACT II\n\n{between}MIRA. Listen.")["Listen."] == hearers


def test_attendants_take_no_named_part_with_them():
    assert left_after("Exit Erik with Attendants.") == "Mira Oda"


@pytest.mark.parametrize("call", ["ODA. (within) Let me in!", "ODA. Let me in!"])
def test_a_direction_that_only_names_someone_does_not_bring_them_back(call):
    play = f"{OPENING}[Exit Oda.]\n\n[Erik looks at a picture of Oda.]\n\nERIK. Listen.\n\n{call}"
    assert heard(play)["Listen."] == "Erik Mira"


@pytest.mark.parametrize(
    "setting",
    [
        "A loft with a red curtain.",
        "Some barrels stand in a loft. One is empty.",
        "A loft, painted black.",
    ],
)
def test_a_word_of_a_setting_brings_in_no_part_whose_name_has_it(setting):
    cues = ["RED KNIGHT", "SOME SAILORS", "THE QUIET ONE", "MAN IN BLACK", "MIRA"]
    first = "".join(f"{cue}. Make way.\n\n" for cue in cues * 2)
    play = f"ACT I\n\n{first}ACT II\n\n{setting}\n\nMIRA. Listen.\n\nERIK. Well?"
    assert heard(play)["Listen."] == "Erik Mira"
