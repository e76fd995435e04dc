"""What the author wrote on a memory outlasts a correction of its text."""

import pytest

from memories.text_merge import merged
from tests.forms import form_in, open_form

TEXT = "Mira hid the brass key under the chapel stairs."


@pytest.mark.parametrize("door", ["entry", "atom"])
def test_details_and_meanings_stay_and_an_own_wording_takes_the_correction(tale, door):
    entry = tale.write(TEXT.replace("chapel", "chapl"), "mira", "erik")
    memory = entry["memories"][0]
    own = {"context": "It was her mother's.", "triggers": ["incense"], "effects": "She prays."}
    tale.revise("mira", memory, move_to="long")
    tale.revise("mira", memory, add_details="It was raining.", override=True, **own)
    tale.revise("erik", memory, content="Someone hid a key under the chapl stairs.")
    if door == "entry":
        tale.api.patch(f"/entries/{entry['id']}", {"body": TEXT})
    else:
        tale.api.patch(f"/memory-atoms/{memory['id']}", {"summary": TEXT})
    hers = tale.memory("mira", memory)
    assert hers["original_details"] == f"{TEXT}\nIt was raining."
    assert {name: hers[name] for name in own} == own
    assert tale.texts("erik") == ["Someone hid a key under the chapel stairs."]
    assert tale.memory("erik", memory)["involved"] == []


@pytest.mark.parametrize(
    ("original", "corrected", "reworded", "expected"),
    [
        ("She stole a ruby.", "She stole a sapphire.", "I saw a ruby.", "I saw a sapphire."),
        (
            "He did pay me.",
            "He did not pay me.",
            "Well, he did pay me!",
            "Well, he did not pay me!",
        ),
        ("A big red door.", "A big door.", "I saw a big red door.", "I saw a big door."),
        ("I saw Erik.", "I saw Erik there.", "I saw Erik at noon.", "I saw Erik there at noon."),
        ("I saw Erik there.", "I saw Erik.", "Sadly I saw Erik there.", "Sadly I saw Erik."),
        ("Erik came.", "Old Erik came.", "Then Erik came.", "Then Old Erik came."),
        (
            "Erik stole a red key.",
            "Ash lost a blue key.",
            "Erik took a red key.",
            "Erik took a red key.",
        ),
        ("Oda hid it here.", "Ash hid it here.", "Someone hid it.", "Someone hid it."),
        ("她偷了红宝石。", "她偷了蓝宝石。", "有人偷了红宝石吧。", "有人偷了蓝宝石吧。"),
    ],
)
def test_a_correction_reaches_only_the_words_that_were_kept(
    original, corrected, reworded, expected
):
    assert merged(original, corrected, reworded) == expected


def test_the_page_asks_before_a_witness_goes_with_the_authors_details(tale, pages):
    entry = tale.write(TEXT, "mira", "erik")
    tale.revise("erik", entry["memories"][0], add_details="It was raining.")
    asked = open_form(pages, tale.url("entry-edit", entry["id"]), "Save").send(witnesses="mira")
    assert ("1 edit of yours" in asked.text, len(tale.held("erik"))) == (True, 1)
    form_in(asked, "Save").send()
    assert tale.held("erik") == []
