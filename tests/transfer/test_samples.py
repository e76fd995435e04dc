"""Public files of each kind, and what is known to be in them."""

import pytest

from tests.conftest import shared_file
from tests.transfer.conftest import bring, tale_of
from tests.transfer.files import heard, read

pytestmark = pytest.mark.one_database


def sample(name):
    return shared_file(f"samples/{name}").read_bytes()


@pytest.mark.parametrize(
    ("name", "names", "lore"),
    [
        ("cards/v1-minimal.json", ["Alice"], 0),
        ("cards/v2-full.json", ["Alice"], 2),
        ("cards/v3-full.json", ["Alice", "Ali"], 2),
        ("cards/v3-with-decorators.json", ["Bob", "Old Bob"], 4),
        ("constructed/bob.charx", ["Bob", "Old Bob"], 4),
        ("cards/zh-card.png", ["白露", "露露"], 1),
        ("lore/zh-world-info.json", [], 2),
        ("lore/novelai-v6.lorebook", [], 3),
    ],
)
def test_cards_and_lore(name, names, lore):
    found = read(sample(name))
    assert [each for f in found.figures.values() for each in (f.name, *f.aliases)] == names
    assert len([entry for entry in found.lore if "@@" not in entry.content]) == lore


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("chats/zh-swipes-system.jsonl", 3),
        ("exports/chatgpt-tree.json", 6),
        ("exports/claude-thinking.json", 2),
        ("exports/claude-excerpt.json", 10),
        ("constructed/group-headerless.jsonl", 7),
    ],
)
def test_chats(name, count):
    entries = read(sample(name)).entries
    assert len([entry for entry in entries if entry.time]) == count
    assert not any(words in str(entries) for words in ("你来得正好", "me a story", "the Baron"))


def test_erik_misses_the_key():
    lines = heard(sample("constructed/group-headerless.jsonl"))
    assert {who for text, who in lines.items() if "well" in text} == {"Ash Mira"}


def test_only_iago_can_recall_his_soliloquies(api):
    assert bring(api, sample("texts/en-othello.txt"), "venice")["counts"]["scenes"] == 15
    venice = tale_of(api, "venice")
    for words in (
        "I hate the Moor: And it is thought abroad",
        "Divinity of hell",
        "lose this napkin",
    ):
        holders = venice.world.main.remembrances.filter(atom__summary__contains=words)
        assert [memory.character.slug for memory in holders] == ["iago"]
        assert words in venice.recall("iago", words)[0]


def start_of(name, words):
    return str(next(n for n, entry in enumerate(read(sample(name)).entries) if words in entry.body))


def test_mary_sutherland_is_not_told(api):
    bring(api, sample("texts/en-a-case-of-identity.txt"), "london")
    telling = tale_of(api, "london").world.main.remembrances.filter(
        atom__summary__contains="disguised himself"
    )
    assert {memory.character.title for memory in telling} == {
        "Dr. Watson",
        "Mr. Windibank",
        "Sherlock Holmes",
    }


def test_the_queen_hears_the_name_from_the_messenger(api):
    name = "texts/de-rumpelstilzchen.txt"
    names = {"Müllerstochter": "Königin", "Mädchen": "Königin", "Männlein": "Männchen"}
    scenes = {start_of(name, "Den dritten Tag"): {"present": ["Königin"], "told_by": "Bote"}}
    bring(api, sample(name), "märchen", add=["Bote"], names=names, scenes=scenes)
    tale = tale_of(api, "märchen")
    first = min(
        tale.results("königin", "Rumpelstilzchen heiß"), key=lambda found: found["told_by"] is None
    )
    assert (first["told_by"], "Rumpelstilzchen" in first["content"]) == ("@bote", True)
    assert sorted(tale.node("königin").aliases) == ["Mädchen", "Müllerstochter"]


def test_courtesy_names_are_merged_and_two_read_the_forged_letter(api):
    names = {"孔明": "诸葛亮", "公瑾": "周瑜", "子翼": "蒋干"}
    bring(api, sample("texts/zh-sanguo-45.txt"), "三国", names=names)
    tale = tale_of(api, "三国")
    assert (tale.world.language, tale.node("诸葛亮").aliases) == ("zh", ["孔明"])
    assert all("某等降曹" in tale.recall(who, "某等降曹")[0] for who in ("蒋干", "曹操"))
