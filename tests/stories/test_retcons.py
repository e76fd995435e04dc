import pytest

from core import jobs
from tests.database import everything


def test_a_ruby_ten_turns_back_becomes_a_sapphire(tale):
    entry = tale.write("Erik gave her a ruby.", "mira")
    claim = tale.believe("mira", "He is generous", pro=entry["memories"])
    told = tale.tell("mira", entry["memories"][0], "ash")
    for number in range(9):
        tale.write(f"Cart {number} passed.", "mira")
    before = everything()
    seen = tale.api.post(
        f"/entries/{entry['id']}/preview", {"body": "Erik gave her a sapphire."}, 200
    )
    assert everything() == before
    assert {(c["character"], c["kind"]) for c in seen["changes"]} == {
        ("@mira", "memory"),
        ("@mira", "belief"),
        ("@ash", "memory"),
    }

    tale.api.patch(f"/entries/{entry['id']}", {"body": "Erik gave her a sapphire."})
    assert "ruby" not in str(everything())
    assert tale.recall("ash", "sapphire") == ["Mira: Erik gave her a sapphire."]
    assert tale.api.get(f"/entries/{told['id']}")["retells"] == entry["memories"][0]["id"]
    assert (
        tale.claim(claim)["unsupported"]
        is tale.claims("mira", "as_of_turn=1")[0]["unsupported"]
        is True
    )
    assert "no longer" not in tale.context("mira", "Erik")["text"]


def test_mending_a_mistyped_year_brings_back_what_it_cost(tale):
    key = tale.write("Erik lent her the brass key.", "mira")["memories"][0]
    claim = tale.believe("mira", "He is kind", pro=[key])
    slip = tale.write("Night fell.", "mira", timestamp="1302-05-07T20:00")
    tale.write("An owl called.", "mira")
    assert (tale.recall("mira", "key"), tale.claim(claim)["unsupported"]) == ([], True)

    tale.api.patch(f"/entries/{slip['id']}", {"timestamp": "1203-05-07T20:00"})
    assert tale.clock == tale.entries()[2]["timestamp"] == "1203-05-07T20:00:00Z"
    assert tale.memory("mira", key)["state"] == "at_hand"
    assert tale.claim(claim)["supporting_memory_ids"] == [key["id"]]


def test_chapter_3_shows_nothing_of_chapter_20(all_models, tale, pages):
    first = tale.write("I trust you, my dear friend.", "mira", speaker="erik", scene="3")
    tale.learn("mira", "Fencing", level=2)
    claim = tale.believe("mira", "He is loyal", pro=first["memories"][:1])
    tale.write(
        "I hate you! I am the traitor, you liar.",
        "mira",
        speaker="erik",
        scene="20",
        timestamp="1203-06-01",
    )
    tale.api.patch(
        f"/claims/{claim['id']}",
        {"version": tale.claim(claim)["version"], "statement": "He is a traitor"},
    )
    tale.api.patch(
        tale.at_skill("mira", "Fencing"), {"name": "Traitor hunting", "blocked_by": "traitor"}
    )
    tale.revise(
        "mira",
        tale.restore("mira", first["memories"][0]),
        content="The traitor lied.",
        override=True,
    )
    tale.api.put(tale.at("mira", "/situation"), {"situation": "The traitor is here."})
    tale.traits("mira", selective_memory=["traitor"])

    jobs.run_queued()
    start = tale.url("character", "mira")
    for moment in ({"turn": 1}, {"time": "8 May 1203"}):
        past = pages.get(tale.url("moment"), moment | {"next": start}).url
        waiting, seen = [past], {}
        while waiting:
            if (address := waiting.pop()) not in seen:
                seen[address] = pages.get(address).getvalue().decode(errors="replace")
                links = (part.split('"')[0] for part in seen[address].split('href="')[1:])
                waiting += [link for link in links if "@" in link and "/mira/" in link]
        assert len(seen) > 12
        assert [address for address, text in seen.items() if "traitor" in text.lower()] == []
        assert "Fencing" in str(seen)
        assert "He is loyal" in str(seen)
        assert pages.post(past).status_code == 403
    assert "traitor" in pages.get(start).text
    trust = [
        tale.api.get(tale.at("mira", "/relationships/erik", query))["vector"]["warmth"]
        for query in ("as_of_turn=1", "")
    ]
    assert trust[0] > trust[1]


@pytest.mark.parametrize("when", ["x", "-1", "t", "1" * 30])
def test_a_moment_that_is_none_is_not_found(tale, pages, when):
    assert pages.get(f"/w/owner/vale@{when}/characters/mira/").status_code == 404


def test_a_page_asks_first_when_more_rests_on_an_entry_than_its_memories(tale, pages):
    entry = tale.write("Erik gave her a ruby.", "mira", "ash")
    tale.believe("mira", "He is generous", pro=entry["memories"][:1])
    address = tale.url("entry-witness", entry["id"])
    assert pages.post(address, {"remove": "ash"}).status_code == 302
    assert "He is generous" in pages.post(address, {"remove": "mira"}).text
    assert "He is generous" in pages.get(tale.url("entry-delete", entry["id"])).text
    assert (tale.texts("ash"), tale.texts("mira")) == ([], ["Erik gave her a ruby."])
    pages.post(address, {"remove": "mira", "previewed": "1"})
    assert tale.texts("mira") == []


def test_evidence_that_was_reworded_while_forgotten_does_not_come_back(tale):
    entry = tale.write("Erik lent her the brass key.", "mira")
    claim = tale.believe("mira", "He is generous", pro=entry["memories"])
    jump = tale.write("Years passed.", "ash", timestamp="1206-01-01")
    tale.api.patch(f"/entries/{entry['id']}", {"body": "It rained on the barn."})
    tale.api.delete(f"/entries/{jump['id']}")
    assert tale.texts("mira") == ["It rained on the barn."]
    assert tale.claim(claim)["supporting_memory_ids"] == []


def test_a_preview_lists_the_entries_that_go(tale, pages):
    entry = tale.write("The zorblax sleeps.", "erik")
    tale.tell("erik", entry["memories"][0], "mira")
    page = pages.get(tale.url("entry-delete", entry["id"])).text
    assert '<li value="2">Erik: The zorblax sleeps.</li>' in page


def test_a_bad_date_in_the_slider_leaves_its_reader_on_the_page(tale, pages):
    tale.write("The gate opened.", "mira")
    here = tale.url("memories", "mira")
    page = pages.get(tale.url("moment"), {"next": here, "time": "1203-02-30"}, follow=True)
    assert (page.redirect_chain, "from 1 to 28" in page.text) == ([(here, 302)], True)
