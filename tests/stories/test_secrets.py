"""Secrets, and the map of a memory."""

import pytest

from core import jobs
from tests.memories.test_curation import tables_holding
from tests.tale import Tale

pytestmark = pytest.mark.one_database


def test_the_map_shows_who_knows_since_when_how_and_who_has_it_wrong(api, pages):
    tale = Tale(api, cast=["Mira", "Erik", "Ash", "Oda", "Jon", "Ulf", "Bea", "Cy"])
    secret = tale.write("Ash hid the brass key in the chapel crypt.", "ash", "mira", "bea")[
        "memories"
    ][0]
    tale.write("It rained.", "jon")
    tale.tell("mira", secret, "erik", timestamp="1203-05-08")
    tale.tell("erik", tale.held("erik")[0], "oda", content="It went down with the ship.")
    tale.write("The brass key of the chapel crypt was rusty, and Ash hid a yawn.", "jon")
    tale.believe("cy", "He hid the brass key in the crypt", about="ash", stance="denies")
    tale.forget("bea", secret, override=True)

    [found, *_others] = api.get(tale.of_world("/secrets") + "&query=key in the crypt")["results"]
    assert found["known_by"] == ["@ash", "@erik", "@mira"]
    spread = api.get(f"/memory-atoms/{found['id']}/spread")
    assert {
        row["character"]: (
            row["standing"],
            *(row["learned"] and row["learned"][k] for k in ("how", "told_by", "turn")),
        )
        for row in spread["characters"]
    } == {
        "@ash": ("knows", "experienced", None, 1),
        "@mira": ("knows", "saw", None, 1),
        "@bea": ("forgotten", "saw", None, 1),
        "@erik": ("knows", "told", "@mira", 3),
        "@oda": ("believes_otherwise", "told", "@erik", 4),
        "@jon": ("unaware", None, None, None),
        "@cy": ("believes_otherwise", None, None, None),
        "@ulf": ("unaware", None, None, None),
    }
    earlier = api.get(f"/memory-atoms/{secret['id']}/spread?as_of_turn=2")["characters"]
    assert [row["character"] for row in earlier if row["standing"] != "unaware"] == [
        "@ash",
        "@bea",
        "@mira",
    ]
    page = pages.get(tale.url("secret", tale.held("oda")[0]["id"])).text
    assert all(
        text in page for text in ("Told by Mira", "Misled by Erik", "Has forgotten", "chapel crypt")
    )


def test_the_list_counts_those_who_were_told_but_not_those_who_were_lied_to(api):
    tale = Tale(api, cast=["Mira", "Erik", "Ash", "Oda", "Jon", "Ulf"])
    [secret] = tale.write("Somebody hid the brass key in the crypt.", "mira")["memories"]
    tale.tell("mira", secret, "erik")
    tale.tell("erik", tale.held("erik")[0], "ash")
    tale.tell("ash", tale.held("ash")[0], "oda", content="It went down with the ship.")
    tale.tell("oda", tale.held("oda")[0], "jon")

    def knowers(query):
        listed = api.get(tale.of_world("/secrets") + query)["results"]
        return {row["id"]: row["known_by"] for row in listed}[secret["id"]]

    assert knowers("") == knowers("&query=brass key") == ["@ash", "@erik", "@mira"]
    assert knowers("&as_of_turn=2") == ["@erik", "@mira"]


def test_the_drawing_begins_with_the_speaker_whoever_is_listed_first(api, pages):
    tale = Tale(api, cast=["Erik", "Mira"])
    line = tale.write("The ledger is under the stairs.", "erik", speaker="@mira")
    edges = pages.get(tale.url("secret", line["memories"][0]["id"])).context["graph"]["edges"]
    assert [edge["label"] for edge in edges] == ["Said it", "Heard Mira say it"]


def standings(tale, query=""):
    [row] = tale.api.get(tale.of_world("/plot-secrets") + query)["results"]
    found = {each["character"][1:]: each["standing"] for each in row["characters"]}
    return {
        who: way for who, way in (found | {"reader": row["reader"]}).items() if way != "unaware"
    }


def confirm(tale, secret, entry, kind):
    tale.api.put(
        f"/plot-secrets/{secret['id']}/passages/{entry['memories'][0]['id']}", {"kind": kind}
    )


def say_of(tale, secret, standing, turn, *characters):
    given = {"characters": characters, "standing": standing, "turn": turn}
    tale.api.post(f"/plot-secrets/{secret['id']}/knowers", given, 200)


@pytest.fixture
def plot(api):
    tale = Tale(api, cast=["Mira", "Erik", "Ash", "Oda", "Jon", "Ulf"])
    secret = tale.secret("Ash sank the ferry.")
    say_of(tale, secret, "knows", 0, "ash")
    confirm(tale, secret, tale.write("Tar clung to Ash's drill.", "erik"), "hints")
    confirm(tale, secret, tale.write("A storm took her.", "oda", "mira", speaker="ash"), "denies")
    confirm(tale, secret, told := tale.write("I did it.", "mira", speaker="ash"), "reveals")
    tale.tell("mira", told["memories"][0], "jon")
    return tale, secret


def test_the_grid_has_each_standing_as_of_each_turn_with_a_row_for_the_reader(plot, pages):
    tale, secret = plot
    tale.forget("jon", tale.held("jon")[0], override=True)
    assert standings(tale, "&as_of_turn=0") == {"ash": "knows"}
    assert standings(tale, "&as_of_turn=1") == {
        "ash": "knows",
        "erik": "suspects",
        "reader": "suspects",
    }
    assert standings(tale, "&as_of_turn=2")["mira"] == "believes_otherwise"
    assert standings(tale) == {
        **dict.fromkeys(["ash", "mira", "reader"], "knows"),
        **{"erik": "suspects", "oda": "believes_otherwise", "jon": "forgotten"},
    }
    assert '"Oda","Believes a lie"' in pages.get(tale.url("secrets-export")).getvalue().decode()
    assert "Misled by Ash" in pages.get(tale.url("plot-secret", secret["id"])).text


def test_the_authors_word_outranks_what_came_before_it_and_can_be_unsaid(plot):
    tale, secret = plot
    say_of(tale, secret, "unaware", 3, "mira")
    say_of(tale, secret, "knows", 3, "oda")
    then = standings(tale, "&as_of_turn=3")
    assert ("mira" in then, then["oda"]) == (False, "knows")
    assert standings(tale, "&as_of_turn=2")["oda"] == "believes_otherwise"
    say_of(tale, secret, None, 3, "mira")
    assert standings(tale, "&as_of_turn=3")["mira"] == "knows"


def test_a_secret_follows_forks_rewinds_and_the_deletion_of_a_teller(plot):
    tale, secret = plot
    say_of(tale, secret, "knows", 4, "ulf")
    assert standings(tale.fork(at_turn=2)) == standings(tale, "&as_of_turn=2")
    tale.tell(
        "jon", tale.held("jon")[0], "erik", content="It was the ferryman's own friend.", lie=False
    )
    tale.api.delete(tale.at("jon"))
    assert standings(tale)["erik"] == "knows"
    tale.api.post(tale.of_world("/rewind"), {"to_turn": 3}, status=200)
    assert {*standings(tale)} == {"ash", "mira", "erik", "oda", "reader"}


def test_a_rewritten_passage_counts_no_longer_until_it_is_confirmed_again(plot):
    tale, secret = plot
    tale.api.patch(f"/entries/{tale.entries()[0]['id']}", {"body": "Tar clung to Ash's old drill."})
    assert standings(tale)["erik"] == "suspects"
    tale.api.patch(f"/entries/{tale.entries()[0]['id']}", {"body": "Gulls circled."})
    assert "erik" not in standings(tale)
    listed = tale.api.get(f"/plot-secrets/{secret['id']}/passages")["results"]
    assert [each["excerpt"] for each in listed if each["state"] == "proposed"] == ["Gulls circled."]


def test_a_small_edit_of_a_chinese_passage_leaves_it_confirmed(tale):
    entry = tale.write("钥匙藏在老教堂的祭坛下面。", "mira")
    secret = tale.secret("钥匙在祭坛下。", memory_id=entry["memories"][0]["id"])
    tale.api.patch(f"/entries/{entry['id']}", {"body": "钥匙就藏在老教堂的祭坛下面。"})
    assert tale.api.get(f"/plot-secrets/{secret['id']}")["known_by"] == ["@mira"]


def test_an_adopted_secret_is_erased_with_its_memory_even_in_an_earlier_fork(tale):
    tale.write("Dawn.", "mira")
    [memory] = tale.write("The zircon is in the bell.", "mira")["memories"]
    assert tale.secret("", memory_id=memory["id"])["known_by"] == ["@mira"]
    tale.fork(at_turn=1)
    tale.api.delete(f"/memory-atoms/{memory['id']}?with_entry=true")
    assert list(tables_holding("zircon")) == []


def test_passages_are_proposed_and_count_for_nothing_until_they_are_confirmed(all_models, tale):
    tale.write("The duke wore a green coat, and Mira admired it.", "erik")
    tale.write(
        "Good evening. It was I who took the duke's emerald that night.", "mira", speaker="ash"
    )
    secret = tale.secret("Ash stole the emerald from the duke.")
    jobs.run_queued()
    tale.write("I never stole any emerald from the duke.", "erik", speaker="ash", lie=True)
    jobs.run_queued()
    listed = tale.api.get(f"/plot-secrets/{secret['id']}/passages")["results"]
    assert sorted((each["turn"], each["kind"]) for each in listed) == [
        (2, "reveals"),
        (3, "denies"),
    ]
    assert standings(tale) == {}


def test_a_memorys_map_has_a_typed_lie_but_no_lookalike(all_models, api):
    tale = Tale(api, cast=["Mira", "Erik", "Ash", "Oda"])
    told = tale.write("I was born in Tarbert.", "mira", speaker="ash")
    tale.write("I was born in Ullapool.", "erik", speaker="ash", lie=True)
    tale.write("A calf was born in Tarbert while Ash slept.", "oda")
    jobs.run_queued()
    rows = api.get(f"/memory-atoms/{told['memories'][0]['id']}/spread")["characters"]
    assert {row["character"]: row["standing"] for row in rows} == {
        **dict.fromkeys(["@ash", "@mira"], "knows"),
        **{"@erik": "believes_otherwise", "@oda": "unaware"},
    }


def test_those_who_were_told_still_know_when_the_only_witness_is_deleted(tale):
    seen = tale.write("A drill bored through the hull.", "mira")
    secret = tale.secret("Ash sank the ferry.", memory_id=seen["memories"][0]["id"])
    told = tale.tell("mira", seen["memories"][0], "erik")
    tale.move_clock("1203-05-08T12:00:00Z")
    say_of(tale, secret, "suspects", 2, "ash")
    assert standings(tale.fork(at_turn=2))["ash"] == "suspects"
    passage = f"/plot-secrets/{secret['id']}/passages/{told['memories'][0]['id']}"
    (other := tale.fork("other")).api.delete(f"{passage}?simulation=other")
    assert "erik" not in standings(other)
    tale.api.delete(tale.at("mira"))
    assert standings(tale)["erik"] == "knows"


def test_a_memory_in_another_fork_is_no_passage(all_models, tale):
    [memory] = tale.write("I was born in Tarbert.", speaker="ash")["memories"]
    jobs.run_queued()
    tale.fork()
    secret = tale.secret("", memory_id=memory["id"])
    listed = tale.api.get(f"/plot-secrets/{secret['id']}/passages")["results"]
    assert [each["memory_id"] for each in listed] == [memory["id"]]
