"""The text decides who hears an entry, unless the writer has said so."""

import pytest

EVERYONE = ["mira", "erik", "ash"]
DAY = 24 * 3600


@pytest.fixture
def write(tale, pages):
    tale.api.put(tale.at("saga", "/scene"), {"cast": EVERYONE})

    def post(body, witnesses=EVERYONE, **fields):
        given = {"type": "dialog" if "speaker" in fields else "narration", "witnesses": witnesses}
        return pages.post(tale.url("story", "saga"), {"body": body, **given, **fields})

    return post


def audiences(tale):
    turns = tale.world.main.turns.exclude(type="note")
    return [" ".join(sorted(node.slug for node in turn.witnesses.all())) for turn in turns]


def cast(tale):
    return sorted(node.slug for node in tale.world.main.scenes.get(is_current=True).cast.all())


def test_an_exit_splits_the_entry_and_changes_the_cast(tale, write):
    write("Erik walks out. Mira hides the key.")
    assert (audiences(tale), cast(tale)) == (["ash erik mira", "ash mira"], ["ash", "mira"])


def test_a_whisper_leaves_the_cast_as_it_is(tale, write):
    write("*whispers to Ash* It is in the well.", speaker="mira")
    assert (audiences(tale), cast(tale)) == (["ash mira"], ["ash", "erik", "mira"])


def test_stated_witnesses_are_not_overruled(tale, write):
    write("Erik walks out. Mira hides the key. <!-- a zebra -->", ["mira", "erik"])
    assert (audiences(tale), cast(tale)) == (["erik mira"], ["erik", "mira"])
    assert "zebra" not in str(tale.held("mira"))


def test_the_api_never_splits_or_moves_time(tale):
    before = tale.write("It rains.", "mira")["timestamp"]
    entry = tale.write("Three weeks later, Erik walks out. Mira hides the key.", *EVERYONE)
    assert (audiences(tale)[1:], entry["timestamp"]) == (["ash erik mira"], before)


def test_pasted_prose_gets_its_speakers_and_loses_its_comments(tale, write):
    write('"Stay," said Mira.\n\n%% A zebra.\n\nTwo zebras. %%\n\n"No," said Erik.\n\n"Why not?"')
    turns = tale.world.main.turns.exclude(type="note")
    assert [turn.speaker.slug for turn in turns] == ["mira", "erik", "mira"]
    assert "zebra" not in str(tale.held("mira"))


def test_with_no_cast_pasted_prose_shows_who_is_there(tale, write):
    tale.api.put(tale.at("saga", "/scene"), {"cast": []})
    write('"Ash must not know," said Mira.\n\n"He never will," said Erik.', [])
    assert audiences(tale) == ["erik mira", "erik mira"]


@pytest.mark.parametrize(("answer", "days"), [({}, 21), ({"keep_clock": "on"}, 0)])
def test_narrated_time_is_shown_before_it_passes(tale, write, answer, days):
    write("It rains.")
    asked = write("Three weeks later, it snows.")
    assert ("3 weeks" in asked.text, len(tale.entries())) == (True, 1)
    write("Three weeks later, it snows.", leap=asked.context["form"].leap, **answer)
    first, last = tale.world.main.turns.all()
    assert last.story_time - first.story_time == days * DAY


def test_dialog_moves_no_time(tale, write):
    write("It rains.")
    assert write("Three weeks later, it snowed.", speaker="mira").status_code == 302
    assert len({turn.story_time for turn in tale.world.main.turns.all()}) == 1


def test_a_whisper_and_a_note_last_through_the_paragraphs_of_a_speech(tale, write):
    write("*whispers to Ash* It is in the well.\n\nIt has been there for years.", speaker="mira")
    write("(OOC: a zebra\n\nand a yak)", speaker="mira")
    assert set(audiences(tale)) == {"ash mira"}
    assert "yak" not in str(tale.held("mira"))
