import pytest

from tests.database import everything
from tests.tale import Tale

pytestmark = pytest.mark.one_database


@pytest.fixture
def whisper(tale):
    tale.add("character", "Oda")
    entry = tale.write("I hid the key in the well.", "mira", speaker="ash")
    return entry | {"memory": entry["memories"][0]}


def test_a_whisper_is_passed_on_as_hearsay_dated_when_it_was_told(tale, whisper):
    assert tale.held("erik") == []
    told = tale.tell("mira", whisper["memory"], "erik", timestamp="1203-05-09")
    [memory] = tale.held("erik")
    assert (memory["event_type"], memory["told_by"], memory["timestamp"]) == (
        "told",
        "@mira",
        "1203-05-09T00:00:00Z",
    )
    assert (memory["content"], told["lie"]) == (
        "Mira: Ash said: “I hid the key in the well.”",
        False,
    )
    assert "heard from Mira" in tale.context("erik", "key")["text"]
    assert tale.recall("erik", "key", as_of="1203-05-08") == []


def test_each_mouth_is_less_sure_and_telling_makes_no_teller_surer(tale, whisper):
    tale.tell("mira", whisper["memory"], "erik")
    tale.tell("erik", tale.held("erik")[0], "oda")
    own_line = tale.held("erik")[0]
    tale.add("character", "Jon")
    tale.tell("erik", own_line, "jon")
    heard = [tale.held(who)[-1] for who in ("erik", "oda", "jon")]
    assert [memory["confidence"] for memory in heard] == [0.6, 0.45, 0.45]
    assert heard[1]["content"] == "Erik: Ash said: “I hid the key in the well.”"


def test_a_lie_looks_like_any_hearsay_to_its_listener_and_not_to_the_liar(tale, whisper):
    lie = tale.tell("mira", whisper["memory"], "erik", content="The key lies in the chapel.")
    assert lie["lie"] is True
    outputs = [
        tale.tiers("erik"),
        tale.api.get(tale.at("erik", "/memory-events")),
        tale.context("erik", "key well"),
    ]
    assert "chapel" in str(outputs)
    assert "well" not in str(outputs)
    assert [tale.held(who)[0]["stance"] for who in ("erik", "mira")] == ["believe", "deny"]
    assert (
        tale.tell("mira", whisper["memory"], "oda", content="It is down the well.", lie=False)[
            "lie"
        ]
        is False
    )


def test_a_reported_feeling_is_not_the_tellers_own(tale):
    entry = tale.write("I hate the Baron.", "erik", speaker="mira")
    tale.write("Mira told me, 'I hate the Baron'.", "ash", speaker="erik")
    tale.tell("erik", entry["memories"][0], "ash")
    tale.write("I love the Baron.", "ash", speaker="erik")
    assert tale.conflicts() == tale.claims("erik") == []
    for memory in tale.held("erik")[1:3]:
        assert "Mira" in memory["content"]
        assert not any(tag.startswith("#emotion") for tag in memory["tags"])
    assert all(
        bond["vector"]["warmth"] >= 0.5
        for bond in tale.api.get(tale.at("erik", "/relationships"))["results"]
        if bond["character"] == "@ash"
    )


@pytest.mark.parametrize("retcon", ["delete", "witnesses", "erase"])
def test_what_was_never_known_was_never_passed_on_but_a_written_line_stays(tale, whisper, retcon):
    tale.tell("mira", whisper["memory"], "erik")
    tale.tell("erik", tale.held("erik")[0], "oda")
    tale.tell("mira", whisper["memory"], "oda", content="It lies in the chapel.")
    if retcon == "witnesses":
        tale.api.patch(f"/entries/{whisper['id']}", {"witnesses": []})
    elif retcon == "delete":
        tale.api.delete(f"/entries/{whisper['id']}")
    else:
        tale.api.delete(f"/memory-atoms/{whisper['memory']['id']}?with_entry=true")
    assert (tale.texts("erik"), tale.texts("oda")) == ([], ["Mira: It lies in the chapel."])
    assert tale.entries()[-1]["lie"] is True


def test_only_what_is_remembered_by_then_can_be_told(tale, whisper):
    memory, before = whisper["memory"], everything()
    tale.tell("erik", memory, "oda", status=404)
    assert (
        tale.tell("mira", memory, "erik", timestamp="1200-01-01", status=400)["code"]
        == "not_yet_known"
    )
    assert list(tale.tell("mira", memory, "mira", status=400)["fields"]) == ["listeners"]
    line = {"body": "It is down there.", "speaker": "erik", "retells": memory["id"]}
    assert tale.api.post(tale.at("saga", "/entries"), line, 400)["code"] == "not_remembered"
    assert everything() == before
    tale.forget("mira", memory)
    assert tale.tell("mira", memory, "erik", status=400)["code"] == "not_remembered"


def test_hearsay_matters_as_much_as_it_did_to_the_teller_and_needs_no_story(api):
    tale = Tale(api)
    api.delete(tale.at("saga"))
    memory = tale.remember("mira", "It is in the well.", importance=9)
    assert tale.tell("mira", memory, "erik")["story"] == "@hearsay"
    assert tale.held("erik")[0]["tier"] == "long"


def unnarrate(tale, told):
    tale.api.patch(tale.at("erik"), {"is_narrator": False})


def toggle_lie(tale, told):
    for is_lie in (True, False):
        tale.api.patch(f"/entries/{told['id']}", {"lie": is_lie})


@pytest.mark.parametrize(
    "cut_link",
    [
        lambda tale, told: tale.api.delete(tale.at("erik")),
        lambda tale, told: tale.api.patch(f"/entries/{told['id']}", {"speaker": "ash"}),
        unnarrate,
        toggle_lie,
    ],
)
def test_an_erasure_reaches_repeated_words_whatever_became_of_their_teller(tale, cut_link):
    tale.api.patch(tale.at("erik"), {"is_narrator": True})
    memory = tale.write("The zorblax sleeps.", "ash")["memories"][0]
    cut_link(tale, tale.tell("erik", memory, "mira"))
    assert "zorblax" in str(tale.texts("mira"))
    tale.api.delete(f"/memory-atoms/{memory['id']}?with_entry=true")
    assert "zorblax" not in everything()


def test_a_telling_in_the_past_has_the_words_of_that_time(tale):
    [memory] = tale.write("The bell rang.", "erik")["memories"]
    tale.move_clock("1203-05-09T12:00:00Z")
    tale.revise("erik", memory, add_details="Later he learned of the zorblax.")
    told = tale.tell("erik", memory, "mira", timestamp="1203-05-07T14:00:00Z")
    assert told["body"] == "The bell rang."


@pytest.mark.parametrize(("moved", "time"), [(0, "1203-05-10"), (1, "1203-05-01")])
def test_no_new_date_puts_a_telling_before_its_source(tale, whisper, moved, time):
    tale.tell("mira", whisper["memory"], "erik", timestamp="1203-05-09")
    before = tale.entries()
    answer = tale.api.send("PATCH", f"/entries/{before[moved]['id']}", {"timestamp": time})
    assert (answer.status_code, "entry 2, Mira" in answer.text) == (400, True)
    assert tale.entries() == before


def test_a_telling_in_a_batch_goes_by_the_entries_before_it(tale):
    [memory] = tale.write("The bell rang.", "mira")["memories"]
    jump = {"body": "Years passed.", "witnesses": ["ash"], "timestamp": "1209-01-01"}
    told = {"body": "A key.", "speaker": "mira", "retells": memory["id"]}
    answer = tale.api.send("POST", tale.at("saga", "/entries"), [jump, jump, told])
    assert (answer.status_code, "2.retells" in answer.text) == (400, True)
    assert len(tale.entries()) == 1


def test_a_telling_can_be_sent_again_after_its_teller_has_forgotten(tale, whisper):
    told = {"body": "A key.", "speaker": "mira", "retells": whisper["memory"]["id"]}
    first = tale.api.post(tale.at("saga", "/entries"), told | {"external_id": "a"})
    tale.forget("mira", whisper["memory"])
    again = tale.api.post(tale.at("saga", "/entries"), told | {"external_id": "a"}, 200)
    assert again["id"] == first["id"]


def test_a_liar_who_repeats_the_lie_still_denies_it(tale, whisper):
    tale.tell("mira", whisper["memory"], "erik", content="The key lies in the chapel.")
    tale.tell("mira", tale.held("mira")[0], "oda")
    assert [tale.held(who)[0]["stance"] for who in ("mira", "oda")] == ["deny", "believe"]


def test_to_pass_a_line_on_makes_it_no_weightier(tale):
    line = "I murdered the harbourmaster with a quillon dagger."
    tale.write(line, "mira", speaker="ash")
    [heard] = tale.held("mira")
    tale.tell("mira", heard, "erik")
    assert tale.held("erik")[0]["importance"] == heard["importance"]
