"""Who hears a message, read with the local sentence model as an installation has it."""

import pytest

from analysis.heads.head import head
from analysis.presence.hindsight import Hindsight
from analysis.presence.messages import Reader
from analysis.presence.people import People
from analysis.presence.quotations import quotations
from analysis.presence.room import Room
from core.embedder import reading_model
from training.lines import HELD_OUT, TRAINING, examples

NAMES = ["Robin", "Greta", "Piet", "Sana"]


@pytest.fixture
def reader(real_embedder):
    return Reader(People.called(NAMES, reading_model()), "en")


def hearers(reader, *messages):
    """Returns the text of each part with the initials of its witnesses. Robin is the user."""
    room, found = Room(set(NAMES), frozenset(["Robin"])), []
    for message in messages:
        speaker, _colon, text = message.partition("> ")
        parts = room.hear(reader.read(text, speaker or None).spans)
        assert "".join(part.text for part in parts) == text
        found += [(part.text, "".join(sorted(n[0] for n in part.witnesses))) for part in parts]
    return found


def who_hears(reader, *messages):
    [initials] = [initials for text, initials in hearers(reader, *messages) if "zorblax" in text]
    return initials


@pytest.mark.parametrize(
    "message",
    [
        "Robin> Piet leaves the observatory.",
        "Robin> *Piet wanders off to feed the goats.*",
        "Robin> *I send Piet down to the cellar for more cider.*",
        "Robin> *Piet dozes off by the stove.*",
        "Robin> *The blow knocks Piet out cold.*",
        "> Piet takes his last breath and dies.",
        "Piet> *grabs his coat and storms out*",
        'Piet> "Enough." He slams the door on his way out.',
        "Robin> *I nod to Piet. He bows and hurries away.*",
        "Robin> *Piet takes the lamp. He's already walking out the door.*",
        "Robin> *Piet verlässt wortlos die Stube und geht nach Hause.*",
    ],
)
def test_one_who_has_gone_or_sleeps_hears_no_more(reader, message):
    assert who_hears(reader, message, "Sana> It is a zorblax.") == "GRS"


@pytest.mark.parametrize(
    "message",
    [
        "Robin> Piet runs out of patience.",
        "Robin> *Piet leaves his hat on the peg.*",
        "Robin> *Piet walks over to the hearth.*",
        "Robin> *Piet refuses to go.*",
        'Robin> "Piet leaves on Sunday," I say.',
        "Robin> Did Piet leave?",
        "Piet> I *never* go out in the rain.",
        "Piet> I fell asleep at the opera once.",
    ],
)
def test_a_lookalike_takes_nobody_out(reader, message):
    assert who_hears(reader, message, "Sana> It is a zorblax.") == "GPRS"


@pytest.mark.parametrize(
    ("message", "initials"),
    [
        ("Robin> *whispers into Greta's ear* It is a zorblax.", "GR"),
        ('Robin> "It is a zorblax," I whisper to Greta.', "GR"),
        ('Robin> "It is a zorblax." *I murmur it so that only Sana can hear.*', "RS"),
        ('Greta> "Lovely." *What a zorblax he is, she thinks.*', "G"),
        ('Greta> "It is a zorblax," Greta thought to herself. "More tea?"', "G"),
        ("Robin> *Once Piet has gone out, I unwrap the zorblax.*", "GRS"),
        ("Robin> *whispers to greta* it is a zorblax", "GR"),
        ("Robin> /w Sana Bring the zorblax.", "RS"),
        ("Robin> /w Nobody Bring the zorblax.", "R"),
        ("Greta> Lovely. `What a zorblax he is.`", "G"),
        ("Robin> *Everyone but Sana leaves the room.* It is a zorblax.", "RS"),
        ("Robin> *I sit down (OOC: it is a zorblax) and wait.*", ""),
        ("Robin> Sit down. ((make it a zorblax, please))", ""),
        ("Robin> [OOC: it is a zorblax] Sit down.", ""),
        ("Robin> Sit down.\nOOC: it is a zorblax", ""),
        ("Greta> <thinking>It is a zorblax.</thinking>Tea?", ""),
        ("Greta> It is a zorblax.</think>Tea?", ""),
        ("Greta> Tea? <!-- a zorblax --> %% later %%", ""),
        ('Greta> Tea? <span style="display:none">a zorblax</span>', ""),
    ],
)
def test_whispers_thoughts_and_notes_reach_only_their_own(reader, message, initials):
    assert who_hears(reader, message) == initials


def test_what_is_said_openly_around_a_whisper_is_heard(reader):
    text = 'Robin> "Good soup." *I whisper to Greta.* "It is poisoned." *I turn back to everyone.*'
    assert [who for _text, who in hearers(reader, text, "Greta> Mm.")] == [
        "GPRS",
        "GR",
        "GPRS",
        "GPRS",
    ]


def test_two_who_step_aside_stay_apart_until_they_address_another(reader):
    talk = ["Robin> *I draw Sana aside.*", "Robin> It is him.", "Sana> I knew it.", "Piet> Hm?"]
    found = hearers(reader, *talk, "Robin> Nothing, Piet.", "Sana> Nothing at all.")
    assert [who for _text, who in found] == ["RS", "RS", "RS", "GPRS", "GPRS", "GPRS"]


def test_a_whisper_to_nobody_is_for_the_last_speaker_and_in_doubt_for_the_rest(reader):
    room = Room(set(NAMES))
    room.hear(reader.read("What is it?", "Sana").spans)
    [part] = room.hear(reader.read("*whispers* A zorblax.", "Robin").spans)
    assert (part.witnesses, part.doubtful) == ({"Robin", "Sana"}, {"Greta", "Piet"})


def test_a_log_shows_who_was_away_between_a_farewell_and_a_return(reader):
    log = [
        ("Piet", "Sorry, I have to run and collect my daughter."),
        ("Greta", "See you later, Piet! Now, the zorblax is in the attic."),
        *[("Robin", "Which attic?"), ("Greta", "Mine."), ("Robin", "Good.")],
        ("Piet", "Back again! What did I miss?"),
        ("Sana", "Hello everyone, may I join you? I only just got here."),
    ]
    chat = Hindsight([reader.read(text, speaker) for speaker, text in log], ["Robin"])
    parts = [part for number in range(len(log)) for part in chat.hear(number)]
    assert ["Piet" in part.witnesses for part in parts] == [True, True, *[False] * 4, True, True]
    assert ["Sana" in part.witnesses for part in parts] == [*[False] * 7, True]


@pytest.mark.parametrize(
    ("paragraphs", "spoken"),
    [
        (['"Go," he said, "now."'], ['"Go,"', '"now."']),
        (["‘Don’t,’ she said. ‘It’s the boys’ turn.’"], ["‘Don’t,’", "‘It’s the boys’ turn.’"]),
        (["„Geh“, sagte er.", "„Nein.“"], ["„Geh“", "„Nein.“"]),
        (["»Geh«, sagte er, »jetzt.«"], ["»Geh«", "»jetzt.«"]),
        (["他说：“走吧。”", "她问：「去哪？」"], ["“走吧。”", "「去哪？」"]),
        (['He called it "a trifle" and laughed.'], []),
        (["“One.", "“Two.”"], ["“One.", "“Two.”"]),
        (["»Eins.", "Zwei.« Er schwieg."], ["»Eins.", "Zwei.«"]),
        (["“One.", "He left.", "“Two.”"], ["“One.", "“Two.”"]),
    ],
)
def test_quotations_in_each_style(paragraphs, spoken):
    pairs = zip(paragraphs, quotations(paragraphs), strict=True)
    assert [text[each.start : each.end] for text, own in pairs for each in own] == spoken


@pytest.mark.parametrize(("name", "floor"), [("actions", 0.83), ("remarks", 0.9)])
def test_a_head_is_right_on_lines_that_it_was_not_trained_on(real_embedder, name, floor):
    trained = {line.text for line in examples(name, TRAINING)}
    lines = [n for n in examples(name, HELD_OUT) if n.language == "en" and n.text not in trained]
    verdicts = head(name).predict([line.text for line in lines], reading_model())
    right = [max(v, key=v.get) == line.label for v, line in zip(verdicts, lines, strict=True)]
    assert sum(right) / len(right) >= floor


def heard_by(reader, who, log):
    chat = Hindsight([reader.read(text, speaker) for speaker, text in log], ["Robin"])
    return [who in chat.hear(number)[0].witnesses for number in range(len(log))]


TALK = [("Robin", "Which attic?"), ("Greta", "Mine."), ("Robin", "Good."), ("Greta", "Is it?")]


def test_one_who_greets_those_who_are_talking_has_just_come(reader):
    log = [*TALK, ("Piet", "Hello, Robin and Greta! Attics are a passion of mine.")]
    assert heard_by(reader, "Piet", log) == [*[False] * 4, True]


def test_answering_the_goodbyes_does_not_undo_a_farewell(reader):
    log = [
        ("Piet", "Sorry, I have to run and collect my daughter."),
        ("Greta", "See you later, Piet!"),
        ("Piet", "Thanks, you two."),
        *TALK,
    ]
    assert heard_by(reader, "Piet", log) == [*[True] * 3, *[False] * 4]


@pytest.mark.parametrize(
    ("message", "initials"),
    [
        ("Robin> Psst, hey Sana, it is a zorblax.", "RS"),
        ("Robin> /w Sana *whispers* It is a zorblax.", "RS"),
        ("Robin> *whispers* Good. `What a zorblax he is.`", "R"),
    ],
)
def test_a_marked_whisper_or_thought_is_not_for_the_last_speaker(reader, message, initials):
    assert who_hears(reader, "Piet> Well?", message) == initials
