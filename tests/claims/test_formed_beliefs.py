"""Beliefs that form by themselves. The real models read plain lines, to test the bookkeeping."""

import json

import pytest

from claims.models import Claim
from core import jobs
from tests.conftest import logged_in, shared_file
from tests.memories.test_curation import tables_holding
from tests.model_server import answers
from tests.tale import Tale
from worldream.operations.invariants import breaches

OLD, NEW = "I live in Tarbert.", "I have moved to Ullapool."
OLD_BELIEF, NEW_BELIEF = "Ash lives in Tarbert.", "Ash has moved to Ullapool."
JUNE, A_YEAR_ON = "1203-06-01T12:00:00Z", "1204-07-01"


@pytest.fixture(autouse=True)
def _checked(all_models, db):
    yield
    assert list(breaches()) == []


def say(tale, text, *hearers, speaker="ash", **fields):
    entry = tale.write(text, *(hearers or ("mira", "erik")), speaker=speaker, **fields)
    jobs.run_queued()
    return entry


def held(tale, who, query=""):
    return sorted(claim["statement"] for claim in tale.claims(who, query))


def move(tale):
    """Mira and Erik hear where Ash lives, and only Mira hears of the move."""
    return say(tale, OLD), say(tale, NEW, "mira", timestamp=JUNE)


def edit(tale, entry, **edits):
    tale.api.patch(f"/entries/{entry['id']}", edits)
    jobs.run_queued()


def test_a_fact_is_superseded_only_for_those_who_heard_the_news(tale):
    move(tale)
    old, new = sorted(tale.claims("mira", "active=all"), key=lambda claim: claim["active"])
    assert (old["statement"], old["superseded_by"], new["formed_itself"]) == (
        OLD_BELIEF,
        new["id"],
        True,
    )
    assert [(a["change_type"], a["timestamp"][:7]) for a in tale.audits(old)] == [
        ("create", "1203-05"),
        ("deactivate", "1203-06"),
    ]
    assert [held(tale, who) for who in ("mira", "erik", "ash")] == [[NEW_BELIEF], [OLD_BELIEF], []]
    assert (
        held(tale, "mira", "as_of_turn=1") == held(tale, "mira", "as_of=1203-05-20") == [OLD_BELIEF]
    )
    assert "Ullapool" not in tale.context("erik", "Where does Ash live?")["text"]


@pytest.mark.one_database
def test_a_context_never_has_the_old_fact_without_the_news(tale):
    move(tale)
    texts = [tale.context("mira", "Tarbert", max_tokens=n)["text"] for n in range(20, 200, 12)]
    assert all("Ullapool" in text for text in texts if "Tarbert" in text)
    assert f"{OLD} [since changed]" in texts[-1]
    assert (
        tale.context("mira", involved=["ash"])["text"].split("\n\n")[1]
        == f"Known now:\n- {NEW_BELIEF}"
    )


@pytest.mark.parametrize("how", ["reword", "delete", "absent", "dream", "erase", "rewind"])
def test_the_old_belief_returns_when_the_news_is_taken_back(tale, how):
    _old, news = move(tale)
    if how == "delete":
        tale.api.delete(f"/entries/{news['id']}")
    elif how == "erase":
        tale.api.delete(f"/memory-atoms/{news['memories'][0]['id']}?with_entry=true")
        assert list(tables_holding("Ullapool")) == []
    elif how == "rewind":
        tale.api.post(tale.of_world("/rewind"), {"to_turn": 1}, 200)
    else:
        changed = {"reword": {"body": "Nice day."}, "absent": {"witnesses": ["ash"]}}
        edit(tale, news, **changed.get(how, {"event_type": "dreamed"}))
    assert held(tale, "mira", "active=all") == held(tale, "mira", f"as_of={JUNE}") == [OLD_BELIEF]
    assert tale.claims("mira")[0]["superseded_by"] is None


def test_forks_have_beliefs_of_their_own(tale):
    _old, news = move(tale)
    before, after = tale.fork("before", at_turn=1), tale.fork("after")
    edit(tale, news, body="Nice day.")
    assert [held(run, "mira") for run in (before, after)] == [[OLD_BELIEF], [NEW_BELIEF]]
    say(before, NEW, "erik", timestamp=JUNE)
    assert (held(before, "erik"), held(after, "erik")) == ([NEW_BELIEF], [OLD_BELIEF])


@pytest.mark.one_database
def test_a_late_witness_and_one_who_is_told_learn_the_news_too(tale):
    tale.add("character", "Oda")
    say(tale, OLD, "mira", "erik", "oda")
    news = say(tale, NEW, "mira", timestamp=JUNE)
    edit(tale, news, witnesses=["mira", "erik"])
    tale.tell("mira", news["memories"][0], "oda")
    jobs.run_queued()
    assert held(tale, "erik") == held(tale, "oda") == [NEW_BELIEF]


@pytest.mark.one_database
def test_a_flashback_does_not_supersede_the_present(tale):
    say(tale, NEW, timestamp=JUNE)
    say(tale, OLD, timestamp="1203-05-01")
    assert (held(tale, "mira"), held(tale, "mira", "active=false")) == ([NEW_BELIEF], [OLD_BELIEF])


def test_wordings_of_one_fact_are_one_belief_which_outlasts_the_first_of_them(tale):
    wordings = [
        "My favourite fruit is the quince.",
        "Quince is the fruit I like best.",
        "I love quinces most of all.",
    ]
    first, *_rest = (say(tale, wording) for wording in wordings)
    [claim] = tale.claims("mira")
    assert (len(claim["supporting_memory_ids"]), claim["confidence"]) == (3, 0.85)
    tale.api.delete(f"/memory-atoms/{first['memories'][0]['id']}?with_entry=true")
    assert [(c["id"], len(c["supporting_memory_ids"])) for c in tale.claims("mira")] == [
        (claim["id"], 2)
    ]
    assert (list(tables_holding("favourite")), held(tale, "mira", "as_of_turn=1")) == ([], [])


@pytest.mark.one_database
def test_two_facts_that_cannot_both_be_true_are_a_conflict(tale):
    say(tale, "I was born in Lyon.")
    say(tale, "I was born in Turin.", "mira")
    [conflict] = tale.conflicts()
    assert (conflict["observer"], conflict["clash"], len(held(tale, "mira"))) == (
        "@mira",
        "meaning",
        2,
    )
    tale.resolve(conflict, "keep_first")
    assert (held(tale, "mira"), tale.conflicts()) == (["Ash was born in Lyon."], [])


@pytest.mark.parametrize("is_late", [False, True])
def test_a_belief_outlives_a_memory_that_fades_even_if_it_is_read_late(tale, is_late):
    tale.write(OLD, "mira", speaker="ash", importance=2)
    if not is_late:
        jobs.run_queued()
    tale.move_clock(A_YEAR_ON)
    jobs.run_queued()
    [claim] = tale.claims("mira")
    assert (claim["statement"], claim["unsupported"], tale.held("mira")) == (OLD_BELIEF, True, [])


@pytest.mark.one_database
def test_any_other_forgetting_takes_the_belief_and_restoring_brings_it_back(tale):
    memory = say(tale, OLD, importance=5)["memories"][0]
    tale.forget("mira", memory)
    assert (held(tale, "mira"), held(tale, "erik")) == ([], [OLD_BELIEF])
    tale.restore("mira", memory)
    assert held(tale, "mira") == [OLD_BELIEF]


@pytest.mark.one_database
def test_no_belief_forms_from_lost_details_or_from_a_lie_that_one_knows(tale):
    tale.traits("erik", memory_conditions={"tired": "detail_loss"})
    tale.states("erik", "tired")
    say(tale, "I am 47 years old.")
    assert (held(tale, "mira"), held(tale, "erik")) == (["Ash is 47 years old."], [])
    say(tale, "Erik is a deserter.", "mira", lie=True)
    assert (held(tale, "ash"), len(held(tale, "mira"))) == ([], 2)


@pytest.mark.one_database
def test_a_debt_is_open_until_it_is_paid_and_its_debtor_knows_both(tale):
    say(tale, "I owe Erik forty crowns.", "mira")
    assert [claim["state"] for claim in tale.claims("mira")] == ["open"]
    for who in ("mira", "ash"):
        assert (
            "Open promises and debts:\n- Ash owes Erik forty crowns." in tale.context(who)["text"]
        )
    say(tale, "I have paid Erik back in full.", "mira", timestamp=JUNE, importance=2)
    tale.move_clock(A_YEAR_ON)
    assert [claim["state"] for claim in tale.claims("mira", "active=false")] == ["kept"]
    for text in (tale.context(who, "crowns")["text"] for who in ("mira", "ash")):
        assert "Open promises" not in text
        [debt] = (line for line in text.splitlines() if "forty crowns" in line)
        assert debt.endswith("[since then: Ash has paid Erik back in full.]")


@pytest.mark.one_database
def test_an_object_is_handed_on(tale):
    tale.add("object", "the Lantern")
    say(tale, "Erik carries the Lantern.", "mira", speaker=None)
    say(tale, "Erik gave the Lantern to Ash.", "mira", speaker=None, timestamp=JUNE)
    states = {(c["subject"], c["state"]) for c in tale.claims("mira", "active=all")}
    assert states == {("@the-lantern", "handed_on"), ("@the-lantern", "open")}


@pytest.mark.one_database
def test_a_world_can_hold_them_for_review_or_turn_them_off(api):
    off, careful = Tale(api, "off", forms_beliefs=False), Tale(api, review_proposals=True)
    for tale in (off, careful):
        move(tale)
        assert held(tale, "mira") == []
    for proposal in api.get(f"/worlds/{careful.id}/proposals")["results"]:
        api.post(f"/proposals/{proposal['id']}/review", {"approve": True}, 200)
    assert (held(careful, "mira"), held(careful, "erik")) == ([NEW_BELIEF], [OLD_BELIEF])


@pytest.mark.one_database
def test_the_sheet_shows_what_changed_and_the_authors_word_survives_reading_again(tale, pages):
    move(tale)
    sheet = pages.get(tale.url("beliefs", "mira")).text.partition("All beliefs")[0]
    assert sheet.index(NEW_BELIEF) < sheet.index(OLD_BELIEF) < sheet.index("until 1 June 1203")
    pages.post(tale.url("belief-act", "mira", tale.claims("mira")[0]["id"], "dismiss"))
    tale.api.delete(f"/claims/{tale.claims('erik')[0]['id']}?erase=true")
    tale.api.post(tale.at("saga", "/reread"), status=204)
    jobs.run_queued()
    assert (held(tale, "mira"), held(tale, "erik")) == ([OLD_BELIEF], [])


@pytest.mark.one_database
def test_a_curator_filters_approves_and_rejects_in_bulk(tale, curator):
    say(tale, OLD)
    tale.believe("mira", "Erik is tall.")
    admin, address = logged_in(curator), "/admin/claims/claim/?formed=unchecked"
    tale.api.put(f"/worlds/{tale.slug}/members/viewer", {"role": "editor"})
    assert admin.get(address).context["cl"].result_count == 2
    for action, who in (("approve", "mira"), ("reject", "erik")):
        chosen = Claim.objects.filter(observer__slug=who).values_list("pk", flat=True)
        admin.post(address, {"action": action, "_selected_action": list(chosen)})
    assert admin.get(address).context["cl"].result_count == 0
    assert (held(tale, "mira"), held(tale, "erik")) == ([OLD_BELIEF, "Erik is tall."], [])


@pytest.mark.one_database
def test_a_new_name_reaches_the_belief(tale):
    say(tale, OLD)
    [claim] = tale.claims("mira")
    tale.api.patch(tale.at("ash"), {"title": "Ashley"})
    jobs.run_queued()
    assert tale.claim(claim)["statement"] == "Ashley lives in Tarbert."


@pytest.mark.one_database
def test_a_connected_model_words_the_statements_instead(tale, model):
    stated = {
        "subject": "Ash",
        "topic": "home",
        "statement": "Ash's home is Tarbert.",
        "quote": OLD,
    }
    model.script.append(answers(events=[], statements=[stated]))
    say(tale, OLD)
    assert held(tale, "mira", "active=all") == ["Ash's home is Tarbert."]


@pytest.mark.one_database
def test_the_demo_has_an_outdated_belief_among_many_that_formed_by_themselves(pages, api):
    pages.post("/demo/")
    jobs.run_queued()
    homes = {
        who: [
            c["statement"]
            for c in api.get(f"/nodes/{who}/claims?subject=maren&world=gannet-light")["results"]
        ]
        for who in ("ilse", "tobin")
    }
    assert ("Drowned Bell" in str(homes["ilse"]), "Drowned Bell" in str(homes["tobin"])) == (
        True,
        False,
    )
    assert "net loft" in str(homes["tobin"])
    assert (
        Claim.objects.exclude(source=None).count() > 2 * Claim.objects.filter(source=None).count()
    )


@pytest.mark.one_database
def test_many_wordings_of_one_fact_crowd_out_no_other(tale):
    say(tale, "I can't bear the taste of liquorice.")
    for text in (
        "My favourite food is {}.",
        "The food I like best is {}.",
        "I love {} more than any food.",
        "Of all foods I prefer {}.",
    ):
        say(tale, text.format("risotto"))
    question = "What food does Ash like and dislike?"
    for found in (
        str(tale.recall("mira", question)),
        tale.context("mira", question, max_tokens=200)["text"],
    ):
        assert (found.count("risotto") in (1, 2), "liquorice" in found) == (True, True)


@pytest.mark.parametrize(("keep", "drop"), [("mira", "erik"), ("erik", "mira")])
@pytest.mark.parametrize("is_worked_on", [False, True])
def test_merged_characters_know_what_either_heard_as_if_they_had_always_been_one(
    tale, keep, drop, is_worked_on
):
    move(tale)
    if is_worked_on:
        tale.api.patch(f"/claims/{tale.claims('erik')[0]['id']}", {"confidence": 0.9, "version": 1})
    tale.api.post(tale.at(drop, "/merge"), {"into": keep}, status=200)
    jobs.run_queued()
    assert (held(tale, keep), held(tale, keep, "as_of_turn=1")) == ([NEW_BELIEF], [OLD_BELIEF])
    assert held(tale.fork(at_turn=1), keep) == [OLD_BELIEF]
    tale.api.post(tale.of_world("/rewind"), {"to_turn": 1}, status=200)
    assert held(tale, keep) == [OLD_BELIEF]


def test_beliefs_about_two_who_are_merged_become_one_in_the_past_too(tale):
    say(tale, OLD, "mira")
    say(tale, OLD, "mira", speaker="erik")
    say(tale, "Good night.", "mira")
    tale.api.post(tale.at("erik", "/merge"), {"into": "ash"}, status=200)
    jobs.run_queued()
    assert held(tale, "mira") == held(tale, "mira", "as_of_turn=2") == [OLD_BELIEF]
    tale.api.post(tale.of_world("/rewind"), {"to_turn": 2}, status=200)
    assert held(tale, "mira") == [OLD_BELIEF]


@pytest.mark.one_database
def test_a_refusal_breaks_a_promise_and_is_no_new_one(tale):
    say(tale, "I promise I will bring Mira the falcon.", "mira")
    say(tale, "I will never bring Mira the falcon.", "mira", timestamp=JUNE)
    assert {claim["state"] for claim in tale.claims("mira", "active=all")} == {"broken", None}


@pytest.mark.one_database
def test_speech_tags_fragments_and_gestures_in_prose_form_no_belief(tale):
    say(tale, '"My dear aunt!" cried Ash, "and poor Erik, too!"', "mira")
    for text in ("Erik bowed to her and said nothing.", "To Erik, however, and to his sisters."):
        say(tale, text, "mira", speaker=None)
    say(tale, "Erik was the only son of a clergyman.", "mira", speaker=None)
    assert held(tale, "mira") == ["Erik was the only son of a clergyman."]


@pytest.mark.one_database
def test_the_shared_paraphrases_are_told_twice_at_most(tale):
    tale.add("character", "Robin")
    entries = json.loads(shared_file("inputs/entries-paraphrases.json").read_text())
    tale.api.post(tale.at("saga", "/entries"), entries)
    jobs.run_queued()
    question = "Which colours does Robin like and dislike?"
    text = tale.context("mira", question, max_tokens=200)["text"].lower()
    assert (text.count("blue") in (1, 2), "yellow" in text) == (True, True)
