"""The knowledge map and the continuity check."""

import pytest

from analysis.meaning.rating import Rating
from tests.tale import Tale

pytestmark = pytest.mark.one_database


def slips(tale):
    return tale.api.get(tale.at("saga", "/continuity"))["results"]


def test_the_map_shows_who_knows_since_when_how_and_who_has_it_wrong(api, pages):
    tale = Tale(api, cast=["Mira", "Erik", "Ash", "Oda", "Jon", "Ulf", "Bea", "Cy"])
    secret = tale.write("Ash hid the brass key in the chapel crypt.", "ash", "mira", "bea")[
        "memories"
    ][0]
    tale.write("It rained.", "jon")
    tale.tell("mira", secret, "erik", timestamp="1203-05-08")
    tale.tell("erik", tale.held("erik")[0], "oda", content="It went down with the ship.")
    tale.write("The brass key lay hidden in the crypt.", "jon", event_type="dreamed")
    tale.believe("cy", "He hid the brass key in the crypt", about="ash", stance="denies")
    tale.forget("bea", secret, override=True)

    [found, *_others] = api.get(tale.of_world("/secrets") + "&query=key in the crypt")["results"]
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
        "@jon": ("knows", "dreamed", None, 5),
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


@pytest.mark.parametrize(
    ("secret", "line"),
    [
        ("I hid the key in the old well.", "I will fetch the key from the well."),
        ("Tell no one: the password is swordfish.", "Swordfish."),
        ("I poisoned the Baron.", "So Ash poisoned the Baron, did he?"),
        ("Der Schlüssel liegt im Brunnen.", "Holen wir den Schlüssel aus dem Brunnen."),
        ("钥匙藏在水井里。", "我们去水井拿钥匙吧。"),
    ],
)
def test_a_line_that_relies_on_what_only_others_know_is_found(rated, tale, secret, line):
    rated[secret] = Rating(7, themes=["secret"])
    source = tale.write(secret, "mira", speaker="ash")
    tale.write(line, "ash", speaker="mira", witnesses=["ash"])
    slip = tale.write(line, "mira", speaker="erik")
    [found] = slips(tale)
    assert (found["entry_id"], found["known_by"]) == (slip["id"], ["@ash", "@mira"])
    assert found["memory_id"] == source["memories"][0]["id"]


@pytest.mark.parametrize(
    ("other", "line"),
    [
        ("I hid the key in the old well.", "Where is the key?"),
        ("I hid the key in the old well.", "The well has run dry."),
        ("I love painting horses.", "I love painting horses too."),
        ("Thank you, that is wonderful to hear.", "Thank you, wonderful to hear!"),
        ("Is the ferry running to the island?", "The ferry is running to the island."),
        ("The swordfish was tasty.", "Swordfish."),
    ],
)
def test_a_line_that_anyone_could_say_is_left_alone(tale, other, line):
    tale.write(other, "mira", speaker="ash")
    tale.write(line, "mira", speaker="erik")
    assert slips(tale) == []


@pytest.mark.parametrize("way", ["told", "by hand", "belief", "description", "lore", "narrator"])
def test_any_way_of_knowing_explains_a_line(tale, way):
    fact = "The key is in the chapel."
    secret = tale.write(fact, "mira", speaker="ash")["memories"][0]
    {
        "told": lambda: tale.tell("mira", secret, "erik"),
        "by hand": lambda: tale.remember("erik", fact),
        "belief": lambda: tale.believe("erik", "He keeps the key in the chapel", about="ash"),
        "description": lambda: tale.api.patch(
            tale.at("erik"), {"description": f"He knows: {fact}"}
        ),
        "lore": lambda: tale.api.post(tale.of_world("/knowledge"), {"content": fact}),
        "narrator": lambda: tale.api.patch(tale.at("erik"), {"is_narrator": True}),
    }[way]()
    tale.write("Fetch the key from the chapel.", "mira", speaker="erik")
    assert slips(tale) == []


@pytest.mark.parametrize("answer", ["add", "dismiss"])
def test_one_click_adds_the_witness_or_dismisses_the_warning(tale, pages, answer):
    secret = tale.write("The key is in the chapel.", "mira", speaker="ash")
    line = tale.write("Fetch the key from the chapel.", speaker="erik", witnesses=[])
    assert "How does Erik know this?" in pages.get(tale.url("story", "saga")).text
    pages.post(tale.url("slip", line["id"], secret["memories"][0]["id"]), {answer: ""})
    assert slips(tale) == []
    assert ("@erik" in tale.entries()[0]["witnesses"]) is (answer == "add")
    tale.api.patch(
        f"/entries/{line['id']}", {"speaker": "erik", "body": "Fetch the key from the chapel!"}
    )
    assert slips(tale) == []


def test_a_speaker_who_has_forgotten_is_warned_of_and_a_retcon_ends_the_warning(tale):
    secret = tale.write("The key is in the chapel.", "mira", "erik")
    tale.forget("erik", secret["memories"][0], override=True)
    line = tale.write("Fetch the key from the chapel.", speaker="erik", timestamp="1203-05-08")
    [slip] = slips(tale)
    assert slip["forgotten"] is True
    given = {"memory_id": slip["memory_id"], "action": "add_witness"}
    assert (
        tale.api.post(f"/entries/{line['id']}/continuity", given, 409)["code"] == "already_witness"
    )
    tale.api.patch(f"/entries/{secret['id']}", {"body": "The cup is in the cellar."})
    assert slips(tale) == []


def test_a_dismissed_line_that_is_rewritten_to_give_away_something_else_is_warned_of(tale, pages):
    secret = tale.write("The silver dagger lies beneath the chapel altar.", "erik")
    other = tale.write("The poisoned goblet stands behind the tapestry.", "erik")
    line = tale.write(secret["body"], "ash", speaker="mira")
    pages.post(tale.url("slip", line["id"], secret["memories"][0]["id"]), {"dismiss": ""})
    assert slips(tale) == []
    tale.api.patch(f"/entries/{line['id']}", {"body": other["body"]})
    assert len(slips(tale)) == 1


def test_the_drawing_begins_with_the_speaker_whoever_is_listed_first(api, pages):
    tale = Tale(api, cast=["Erik", "Mira"])
    line = tale.write("The ledger is under the stairs.", "erik", speaker="@mira")
    edges = pages.get(tale.url("secret", line["memories"][0]["id"])).context["graph"]["edges"]
    assert [edge["label"] for edge in edges] == ["Said it", "Heard Mira say it"]


@pytest.mark.parametrize(
    ("seen", "standing"),
    [
        ("Mira found a purse of 30 silver crowns in the oilskin coat.", "unaware"),
        ("Mira saw Ash slip a purse of 30 silver crowns into the oilskin coat.", "knows"),
    ],
)
def test_to_find_a_thing_is_not_to_know_who_hid_it(tale, seen, standing):
    entry = tale.write("Ash slipped a purse of 30 silver crowns into the oilskin coat.", "ash")
    tale.write(seen, "mira")
    spread = tale.api.get(f"/memory-atoms/{entry['memories'][0]['id']}/spread")
    assert {c["character"]: c["standing"] for c in spread["characters"]}["@mira"] == standing
