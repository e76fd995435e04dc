"""The continuity check. Without the models it goes by words, as it does outside English."""

import pytest

from analysis.meaning.rating import Rating
from core import jobs

pytestmark = pytest.mark.one_database


def slips(tale):
    jobs.run_queued()
    return tale.api.get(tale.at("saga", "/continuity"))["results"]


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
    jobs.run_queued()
    for page in ("story", "continuity"):
        assert "How does Erik know this?" in pages.get(tale.url(page, "saga")).text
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


CONFESSION = "I poisoned the old miller and threw the bottle into the weir."
GIVEAWAY = "It was Ash who killed the miller!"


def kinds(tale):
    return [(each["sequence"], each["kind"]) for each in slips(tale)]


def test_a_paraphrase_is_found_and_a_lookalike_is_not(all_models, tale):
    tale.write(CONFESSION, "mira", speaker="ash")
    tale.write("Does the old miller still throw his bottles into the weir?", "mira", speaker="erik")
    tale.write(GIVEAWAY, "mira", speaker="erik")
    assert kinds(tale) == [(3, "unknown")]


def test_warnings_follow_witnesses_forks_and_the_authors_word_on_a_secret(all_models, tale):
    told = tale.write(CONFESSION, "mira", "erik", speaker="ash")
    tale.write(GIVEAWAY, "mira", speaker="erik")
    assert kinds(tale) == []
    tale.api.patch(f"/entries/{told['id']}", {"witnesses": ["mira"]})
    assert kinds(tale) == kinds(fork := tale.fork()) == [(2, "unknown")]
    secret = tale.secret("Ash poisoned the miller.", memory_id=told["memories"][0]["id"])
    knows = {"characters": ["erik"], "standing": "knows", "turn": 1}
    tale.api.post(f"/plot-secrets/{secret['id']}/knowers", knows, 200)
    assert (kinds(tale), kinds(fork)) == ([], [(2, "unknown")])


def test_the_dead_are_warned_of_once_and_not_in_a_flashback(all_models, tale):
    tale.write("Ash killed Erik with one blow of the axe.", "ash", "mira", timestamp="1203-06-01")
    for speaker, day in [("ash", "06-02"), ("erik", "05-20"), ("erik", "06-03"), ("erik", "06-04")]:
        tale.write("Good morning.", "mira", speaker=speaker, timestamp=f"1203-{day}")
    assert kinds(tale) == [(4, "dead")]


def test_whoever_uses_what_they_have_handed_on_is_warned_of(all_models, tale):
    tale.add("object", "Amber Key")
    for text in (
        "Mira gave the amber key to Erik.",
        "Erik unlocked the gate with the amber key.",
        "Mira wondered where the amber key had come from.",
        "Mira took the amber key from her pocket.",
    ):
        tale.write(text, "mira", "erik")
    assert kinds(tale) == [(4, "handed_on")]


def test_a_flashback_to_before_the_speaker_learned_it_is_warned_of(tale):
    secret = tale.write("The key is in the chapel.", "mira", timestamp="1203-01-01")
    tale.api.patch(f"/worlds/{tale.id}", {"forgetting": False})
    tale.tell("mira", secret["memories"][0], "erik", timestamp="1203-06-01")
    tale.write("Fetch the key from the chapel.", speaker="erik", timestamp="1203-01-02")
    assert kinds(tale) == [(3, "unknown")]
