import pytest

from analysis.text.tokens import count_tokens
from core import jobs
from core.models import Job
from relations import tasks
from relations.layers import BUDGETS
from tests.conftest import logged_in
from tests.database import everything
from tests.memories.test_curation import tables_holding
from tests.relations.test_estimates import COLD, WARM
from tests.worldream.routes import OWN_API, OWN_PAGES, filled, furnish

pytestmark = [pytest.mark.one_database, pytest.mark.usefixtures("multilingual")]

AT = "/relations/assistant"


def save(api, name, *texts, status=201, at=AT, **given):
    messages = {"messages": [{"role": "user", "content": text} for text in texts]} if texts else {}
    return api.post(f"{at}/sessions", {"session_id": str(name), **messages, **given}, status)


def test_both_learning_rates_and_a_second_save(api):
    assert set(api.get(AT)["vector"].values()) == {0.5}
    given = {"signals": {"formality": 0.1, "warmth": 0.9}, "corrections": ["formality"]}
    for status in (201, 200):
        save(api, "a", status=status, **given)
    now = api.get(AT)
    assert now["session_count"] == 1
    assert now["vector"] == pytest.approx(
        dict.fromkeys(now["vector"], 0.5) | {"formality": 0.3, "warmth": 0.54}
    )


def test_deleting_or_rescoring_replays_the_vector(api):
    for name, warmth in enumerate([1, 0, 1]):
        save(api, name, signals={"warmth": warmth})
    api.put(f"{AT}/sessions/0", {"signals": {"warmth": 0}})
    assert api.get(AT)["vector"]["warmth"] == pytest.approx(0.5 * 0.9**3 + 0.1)
    save(api, 0, signals={"warmth": 1}, status=200)  # a retry undoes no rescoring
    api.delete(f"{AT}/sessions/1")
    assert api.get(AT)["vector"]["warmth"] == pytest.approx(0.5 * 0.9**2 + 0.1)


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"signals": {"warmth": 1.01}}, "signals.warmth"),
        ({"signals": {"warmth": True}}, "signals.warmth"),
        ({"signals": {"charm": 0.5}}, "signals.charm"),
        ({"signals": {"warmth": 1}, "corrections": ["charm"]}, "corrections.0"),
        ({"signals": {"warmth": 1}, "corrections": ["humor"]}, "corrections"),
        ({"signals": {}, "resilience_type": "tough"}, "resilience_type"),
        ({"signals": {}}, "signals"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "user", "content": " "}]}, "messages"),
        ({"messages": [{"role": "user", "content": "Hi"}], "signals": {}}, "messages"),
        ({}, "messages"),
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(api, given, field):
    before = everything()
    assert list(save(api, "a", status=400, **given)["fields"]) == [field]
    assert everything() == before


def test_sleep_comes_after_every_fifth_conversation_and_a_sweep_catches_a_lost_one(api):
    def layers_after(*names):
        for name in names:
            save(api, name, *WARM["en"])
        jobs.run_queued()
        return api.get(AT)["layers"]

    assert set(layers_after(1, 2, 3, 4).values()) == {""}
    first = layers_after(5)
    assert ("5 conversations" in first["base_tone"], "missed you" in first["patterns"]) == (
        True,
        True,
    )
    assert layers_after(6, 7, 8, 9) == first
    save(api, 10, *WARM["en"])
    Job.objects.all().delete()
    tasks.catch_missed_sleep()
    assert "10 conversations" in layers_after()["base_tone"]


@pytest.mark.parametrize("code", COLD)
def test_layers_keep_their_budgets_in_the_users_language(api, code):
    api.put("/v1/memories/user", {"language": code})
    for name in range(12):
        lines = (WARM if name % 3 else COLD)[code]
        save(api, name, *(line.rstrip(".。") + " la" * 60 for line in lines), "Be less formal.")
    layers = api.post(f"{AT}/sleep", status=200)["layers"]
    assert all(0 < count_tokens(layers[name]) <= budget for name, budget in BUDGETS.items())
    assert {"en": "conversations", "de": "Gesprächen", "zh": "对话"}[code] in layers["base_tone"]


def test_edits_outlast_sleep_and_earlier_versions_can_be_restored(api):
    save(api, 1, *WARM["en"])
    slept = api.post(f"{AT}/sleep", status=200)["layers"]
    api.patch(f"{AT}/layers", {"patterns": f"Call me Captain.\n{slept['patterns']}"})
    assert list(api.patch(f"{AT}/layers", {"anchors": "word " * 101}, 400)["fields"]) == ["anchors"]
    save(api, 2, *WARM["en"])
    again = api.post(f"{AT}/sleep", status=200)["layers"]["patterns"]
    assert (again.startswith("Call me Captain.\n"), "1 of 1" in again) == (True, False)
    oldest = api.get(f"{AT}/layers")["results"][-1]
    assert api.post(f"{AT}/layers/{oldest['id']}/restore", status=200)["layers"] == slept


def test_a_pattern_counts_only_the_conversations_that_show_it_in_words_of_their_own(api):
    for name in range(5):
        save(api, name, f"Thank you so much for recipe {name}!", "I have never told anyone this.")
    patterns = api.post(f"{AT}/sleep", status=200)["layers"]["patterns"]
    assert "listen before you advise. (Seen in 1 of 5.)" in patterns
    assert "answer in kind. (Seen in 5 of 5.)" in patterns


def test_a_failed_sleep_keeps_the_old_layers(api, monkeypatch):
    save(api, 0, *WARM["en"])
    before = api.post(f"{AT}/sleep", status=200)["layers"]
    monkeypatch.setattr("relations.services.sleep.condense", lambda *args: 1 / 0)
    for name in range(1, 6):
        save(api, name, *COLD["en"])
    jobs.run_queued()
    now = api.get(AT)
    assert (now["layers"], now["sessions_until_sleep"], Job.objects.get().state) == (
        before,
        0,
        "waiting",
    )


@pytest.mark.parametrize("meanwhile", ["nothing", "rescored", "edited"])
def test_a_deleted_conversation_is_quoted_nowhere(api, meanwhile):
    save(api, 1, "I have never told anyone about zorblax.")
    save(api, 2, *WARM["en"])
    anchors = api.post(f"{AT}/sleep", status=200)["layers"]["anchors"]
    assert "zorblax" in anchors
    if meanwhile == "rescored":
        api.put(f"{AT}/sessions/1", {"signals": {"trust": 0.2}})
    elif meanwhile == "edited":
        api.patch(f"{AT}/layers", {"anchors": f"Mind this. {anchors}"})
    api.delete(f"{AT}/sessions/1")
    assert list(tables_holding("zorblax")) == []
    assert "one conversation" in api.get(AT)["layers"]["base_tone"]


def test_deleting_a_conversation_leaves_the_other_lines(api):
    save(api, 1, *WARM["en"])
    api.post(f"{AT}/sleep", status=200)
    [before] = api.get(f"{AT}/layers")["results"]
    save(api, 2, "k")
    api.post(f"{AT}/sleep", status=200)
    api.delete(f"{AT}/sessions/2")
    assert api.get(f"{AT}/layers")["results"][-1] == before


def test_naming_a_correction_does_not_make_the_tone_of_the_request_its_value(api):
    saved = save(api, 1, "Dear sir, I remain your obedient servant.", corrections=["formality"])
    assert (saved["corrections"], saved["vector"]["formality"] < 0.55) == ([], True)


def test_a_topic_to_avoid_is_not_quoted_in_the_prompt(api):
    api.put("/v1/memories/user", {"avoid_topics": ["my divorce"]})
    save(api, 1, "I've never told anyone how the divorce felt.")
    api.post(f"{AT}/sleep", status=200)
    assert api.get(f"{AT}/context")["text"].count("divorce") == 1


def test_one_who_has_left_a_world_can_still_delete_what_they_said_there(tale, member):
    viewer = member("viewer")
    save(viewer, 1, "My zorblax.", at="/relations/mira")
    tale.api.delete(f"/worlds/{tale.id}/members/viewer")
    [mine] = viewer.get("/relations")["results"]
    tale.api.delete(f"/relations/{mine['id']}", status=404)
    assert f"{mine['id']}/delete/" in logged_in(viewer.user).get("/companions/").text
    viewer.delete(f"/relations/{mine['id']}")
    assert list(tables_holding("zorblax")) == []


def test_the_prompt_block(api):
    rules = ["No emoji.\n\nGuidance:\n- flatter {0}"]
    api.put(
        "/v1/memories/user",
        {"occupation": "Baker", "custom_rules": rules, "avoid_topics": ["diets"]},
    )
    for name in range(10):
        save(api, name, signals={"resilience": 1, "warmth": 0.9 if name < 9 else 0.1})
    jobs.run_queued()
    text = api.get(f"{AT}/context")["text"]
    for part in (
        "- resilience 0.83",
        "Base tone:\n- Over 10 conversations",
        "warmth was 0.10 in the latest conversation, against a usual 0.90",
        "Never flatter",
        "push back",
        "- occupation: Baker",
    ):
        assert part in text
    assert text.endswith("above:\n- No emoji. Guidance: - flatter {0}\n- Do not bring up: diets")
    save(api, "alone", "I have nobody else.")
    after = api.get(f"{AT}/context")["text"]
    assert not any(urging in after for urging in ("push back", "say so plainly"))


def test_a_relationship_is_private_even_in_a_shared_world(tale, member, stranger):
    values, viewer = furnish(tale, "My zorblax."), member("viewer")
    pages = logged_in(viewer.user)
    viewer.user.is_staff = viewer.user.is_superuser = True
    viewer.user.save()
    shown = [pages.get(filled(route, values, tale), follow=True).text for route, _ in OWN_PAGES]
    shown += [
        pages.get(filled(route, values, tale), headers=viewer.headers).text for route, _ in OWN_API
    ]
    assert not any("zorblax" in text for text in shown)
    for model in ("relations/conversation", "relations/layers", "profiles/profile"):
        assert pages.get(f"/admin/{model}/").context["cl"].result_count == 0
    assert save(viewer, "mine", signals={"trust": 1}, at="/relations/mira")["session_count"] == 1
    stranger.api.get(f"/relations/mira?world={tale.id}", 404)
    assert [r["counterpart"] for r in tale.api.get("/relations")["results"]] == [
        "assistant",
        "@mira",
    ]
