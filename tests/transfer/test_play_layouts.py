import pytest

from tests.transfer.files import read

TALK = "PIM. Is it snowing?\n\nRUE. I think so.\n\nPIM. Stay in.\n\n"
OPENING = f"ACT I\n\nEnter Pim and Rue.\n\n{TALK}"


def said(text, **options):
    """Return the speaker of each entry, by its text."""
    return {entry.body: entry.speaker for entry in read(text, **options).entries}


@pytest.mark.parametrize("cue", ["{}. ", "{}: ", "_{}_. "])
@pytest.mark.parametrize("name", ["Tove", "Rue"])
@pytest.mark.parametrize("case", [str.title, str.upper])
def test_a_name_that_begins_a_wrapped_line_is_no_cue(cue, name, case):
    pim, rue = cue.format(case("Pim")), cue.format(case("Rue"))
    long = f"{pim}I asked at the mill and at the forge, and in the end I even asked\n"
    play = read(f"ACT I\n\n{long}{case(name)}. Nobody knew.\n\n{rue}Odd.\n\n{pim}Yes.\n\n{rue}Hm.")
    assert list(play.figures) == ["Pim", "Rue"]
    assert play.entries[0].body.endswith("Nobody knew.")


def test_a_name_within_a_wrapped_direction_is_no_cue():
    play = read("PIM. Hush. [He looks at\nTOVE. She nods.]\nRUE. Why?\nPIM. So.\nRUE. Oh.")
    assert list(play.figures) == ["Pim", "Rue"]


@pytest.mark.parametrize(
    "front",
    [
        "DRAMATIS PERSONAE\n\nPIM. A miller.\nRUE. His aunt.\nTOVE. A ghost.\n\nPLACE: A mill.",
        "CHARACTERS\n\nPim Aske\n\nRue Aske\n\nTHE SCENES OF THE PLAY\n\nACT I. A mill.\n\n"
        "ACT II. A barn.\n\nTIME: Winter.\n\nLYRIC THEATRE\n\nPim Aske: Mr. Low.\nRue: Miss Hay.",
        "PREFACE\n\n"
        + "A preface goes on for long.\n\n" * 500
        + "CAST\n\nPIM: Al Low\nTOVE: Jo Hay",
    ],
    ids=["cast", "contents and actors", "preface"],
)
@pytest.mark.parametrize("case", [str.title, str.upper])
def test_front_matter_adds_no_part_and_no_entry(front, case):
    talk = TALK.replace("PIM", case("Pim")).replace("RUE", case("Rue"))
    play = read(f"Snow\n\n{front}\n\nFIRST ACT\n\n{talk}{talk}")
    assert (play.title, list(play.figures)) == ("Snow", ["Pim", "Rue"])
    assert [entry.speaker for entry in play.entries] == ["Pim", "Rue", "Pim"] * 2


def test_a_cast_list_needs_no_act_after_it():
    cast = "Snow\n\nCHARACTERS\n\nPIM: a miller\nRUE: his aunt\nTOVE: a ghost\n\n"
    lines = said(f"{cast}A mill at night.\n\nRUE: Cold.\n\nPIM: Very.\n\nRUE: So.\n\nPIM: Yes.")
    assert list(lines.items())[:2] == [("A mill at night", None), ("Cold.", "Rue")]


@pytest.mark.parametrize("end", ["CURTAIN", "ACT DROP.", "_Curtain._", "END OF ACT I", "THE END"])
def test_the_curtain_is_nobodys_speech(end):
    assert list(said(f"{OPENING}RUE. Yes.\n\n{end}\n"))[-1] == "Yes."


@pytest.mark.parametrize("stage", ["Scene 1", "[Pim and Rue sit.]", "Enter Pim and Rue."])
@pytest.mark.parametrize("cues", [("PIM.", "RUE."), ("Pim:", "Rue:")])
def test_one_speech_each_makes_a_play_if_it_is_staged(stage, cues):
    lines = said(f"{stage}\n\n{cues[0]} Is it snowing?\n\n{cues[1]} I think so.")
    assert (lines["Is it snowing?"], lines["I think so."]) == ("Pim", "Rue")


def test_a_form_with_labels_is_no_play():
    assert read("NAME: Pim Aske\n\nTRADE: Miller\n\nHOME: The old mill").format == "prose"


@pytest.mark.parametrize("gap", ["\n", "\n\n"], ids=["on the next line", "set off"])
@pytest.mark.parametrize(
    "direction",
    [
        "They exit",
        "He exits, with a lamp",
        "All but Rue exit",
        "Pim and the Carter exit",
        "She kneels",
        "Handing him a loaf",
        "Aside to Pim",
        "Knocking within",
        "They step aside; Pim comes forward",
    ],
)
def test_a_direction_needs_no_brackets(direction, gap):
    lines = said(f"{OPENING}RUE. Very well.{gap}{direction}.{gap}I am cold.\n\nPIM. So.")
    assert (lines["Very well."], lines[direction], lines["I am cold."]) == ("Rue", None, "Rue")


@pytest.mark.parametrize(
    "direction",
    [
        "Tove comes in with a sledge",
        "She wraps herself in a shawl and hurries\nout of the room",
        "The clock strikes nine",
        "A long pause",
        "RUE, taking her hat, goes out",
        "Rue geht hinaus",
    ],
)
def test_a_paragraph_between_speeches_is_narration(direction):
    lines = said(f"{OPENING}RUE [gently] Very well.\n\n{direction}.\n\nPIM. So.")
    assert (lines["Very well."], lines[direction.replace("\n", " ")]) == ("Rue", None)


@pytest.mark.parametrize(
    "speech",
    [
        "He sleeps.",
        "Listen.\n\nHe goes out every night, and I never ask why.",
        "Listen.\nHe owes the baker money.",
        "Look for the exit.",
        "The snow lies deep.\n\nThe miller sleeps beneath the hill,\nAnd all the wheels are still.",
        "The mill (God help us) is sold.",
    ],
)
def test_speech_about_others_stays_speech(speech):
    assert said(f"{OPENING}RUE. {speech}\n\nPIM. So.")[" ".join(speech.split())] == "Rue"


@pytest.mark.parametrize(
    "cue",
    [
        "OLD RUE, aside to Pim\n",
        "OLD RUE\n, aside to Pim\n",
        "OLD RUE, aside to Pim  ",
        "OLD RUE, aside to Pim: ",
        "OLD RUE, [aside to Pim]  ",
        "OLD RUE (aside\nto Pim). ",
    ],
)
def test_a_cue_may_say_how_the_words_are_spoken(cue):
    talk = "PIM\nSnow.\n\nOLD RUE\nYes.\n\nTOVE\nNo.\n\n"
    play = read(f"Enter Pim, Tove and old Rue.\n\n{talk}{talk}{cue}She lies.")
    last = play.entries[-1]
    assert (last.body, last.speaker, last.witnesses) == ("She lies.", "Old Rue", ("Old Rue", "Pim"))
    assert list(play.figures) == ["Pim", "Old Rue", "Tove"]


@pytest.mark.parametrize("case", [str.title, str.upper])
def test_abbreviated_cues_are_spelled_out(case):
    cues = ["Bart", "Lady B", "1. Cart", "Bart", "Lady B", "Rosa"]
    speeches = "".join(f"  {case(cue)}. It is cold, I say.\n" for cue in cues)
    play = read(f"Enter Bartolo, Lady Bartolo, Rosalind and two Carters.\n\n{speeches}")
    assert list(play.figures) == ["Bartolo", "Lady Bartolo", "First Carter", "Rosalind"]


def test_a_short_name_is_not_taken_for_an_abbreviation():
    play = read(f"[Enter Pimpernel.]\n\n{TALK}TOVE. Hm.\n\nASKE. Hm.\n\nRUE. Hm.")
    assert "Pim" in play.figures


@pytest.mark.parametrize("cue", ["RUE/PIM", "RUE AND PIM", "RUE & PIM", "RUE, PIM"])
def test_a_joint_cue_adds_no_part(cue):
    play = read(f"{OPENING}RUE. Yes.\n\n{cue}. Good night.")
    assert (list(play.figures), play.entries[-1].speaker) == (["Pim", "Rue"], "Rue")


def test_the_details_of_fountain():
    play = read(
        "Title: Snow\nAuthor: Al\n\next/int car - dusk\n\nPIM\n[[Louder?]]\nOne.\n  \nTwo.\n\n"
        "DR. RUE, HIS AUNT ^\n~Hush, *little* one\n\n===\n\n> Much later <\n\n"
        "!BANG\nA shutter falls.\n\nCLOSE ON PIM\nHe shivers.\n\n@McTove\nBoo.\n\n> FADE OUT."
    )
    assert (play.title, play.entries[0].scene) == ("Snow", "ext/int car - dusk")
    assert [(entry.speaker, entry.body) for entry in play.entries] == [
        ("Pim", "One. Two."),
        ("Dr. Rue, His Aunt", "Hush, little one"),
        (None, "Much later"),
        (None, "BANG A shutter falls"),
        (None, "CLOSE ON PIM He shivers"),
        ("McTove", "Boo."),
    ]


@pytest.mark.parametrize("rest", ["", "\n\nPIM\nSnow."], ids=["action", "a cue"])
@pytest.mark.parametrize(
    "note",
    ["[[A zebra.]]", "/* RUE\nA zebra.\n\nMore. */", f"[[{'A [big] zebra. ' * 200}]]"],
    ids=range(3),
)
def test_a_fountain_file_needs_no_heading_to_lose_its_notes(note, rest):
    play = read(f"{note}\n\nPim waits {note} here.{rest}", ending=".fountain")
    assert play.entries[0].body.rstrip(".") == "Pim waits here"
    assert "zebra" not in " ".join(play.texts())
    assert play.skipped["Notes and cut passages"] == 2


def test_names_and_directions_in_italics():
    lines = said(
        "ACT I\n\n_(SCENE.--A mill. A door leads to the\nyard. Enter_ PIM _and_ RUE.)\n\n"
        "_Pim_. Snow.\n\n_Rue_. Yes.\n\n_Tove_ (_in a low and shaking\nvoice_). Boo.\n\n_Pim_. Oh."
    )
    assert (lines["Yes."], lines["Boo."]) == ("Rue", "Tove")
    assert lines["A door leads to the yard. Enter PIM and RUE"] is None
