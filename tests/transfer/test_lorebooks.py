"""No macro for the character's name reaches a memory."""

from memories.models import MemoryAtom
from tests.transfer.conftest import bring
from tests.transfer.files import read

DEBT = {"key": ["{{char}}", "loan"], "content": "{{Char}} lent {{user}} a mule."}


def test_the_character_is_the_one_given_or_the_only_reader():
    own = DEBT | {"characterFilter": {"names": ["Bram"]}}
    for book in (read({"entries": {"1": own}}), read({"entries": {"1": DEBT}}, character="Bram")):
        assert [(e.content, e.keys) for e in book.lore] == [
            ("Bram lent Ada a mule.", ["Bram", "loan"])
        ]


def test_an_entry_about_an_unknown_character_is_held_back():
    others = DEBT | {"characterFilter": {"names": ["Bram"], "isExclude": True}}
    book = read({"entries": {"1": DEBT, "2": others}})
    assert (book.lore, book.skipped.total()) == ([], 2)


def test_chub_mixes_the_fields_of_two_formats():
    entries = {
        "1": {"keys": ["ice"], "content": "Thin."},
        "2": {"content": "No.", "enabled": False},
    }
    assert [(e.content, e.keys) for e in read({"entries": entries}).lore] == [("Thin.", ["ice"])]


def test_the_preview_takes_the_name(api):
    bring(api, {"entries": {"1": DEBT}}, character="Bram")
    assert MemoryAtom.objects.get().summary.startswith("Bram lent ")
