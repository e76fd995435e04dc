import pytest

from analysis.blur import blur
from analysis.meaning.rating import Rating
from analysis.text.language_detection import detect
from analysis.text.sentences import sentences
from tests.tale import Tale

pytestmark = pytest.mark.one_database

FOUR_DAYS_ON, A_YEAR_ON = "1203-05-11T12:00", "1204-06-01"
FIRE = "The fire killed her sister in the mill."
VIOLENT = [
    "Erik punched the guard.",
    "Erik verprügelte den Wirt.",
    "他在路上遭到袭击。",
    "Erik killed the guard.",
]
FEAST = [
    "Hello.",
    "The cook laid 14 places at the long table.",
    "The steward said that the harvest made 900 crowns.",
    "The fiddler played, and everyone laughed with delight.",
    "More wine.",
    "The mayor forgot his toast, and the table mocked him.",
    "A boy carried in the goose. The dish was hot. He set it beside the brass lantern.",
    "The spare key hangs behind the chimney.",
    "A carter punched the miller over 6 shillings.",
    "The cat slept through it.",
    "The barge sails on 2 April.",
    "An old woman sang, and the room cheered happily.",
    "Somebody left a green scarf under the bench.",
    "Goodbye.",
    "The priest split his robe and stood there, humiliated.",
    "The smith married the weaver, and they were overjoyed.",
    "The baker promised 3 loaves for Monday.",
    "The pudding came in, and the children smiled.",
    "The host paid 11 silver crowns.",
    "The ferryman rowed the guests home.",
]


def marks(memory):
    return [(mark["trait"], mark["cause"]) for mark in memory["traits"]]


def feast(api, slug, *, one_by_one=False):
    tale = Tale(api, slug, cast=("Ada", "Bo", "Cy", "Di"))
    tale.traits("ada", memory_quality="excellent", memory_conditions={"happy": "enhanced_positive"})
    tale.traits("bo", memory_quality="poor", memory_conditions={"drunk": "partial_blackout"})
    tale.traits("cy", memory_conditions={"stressed": "detail_loss"})
    tale.traits("di", selective_memory=["violence", "embarrassment"])
    for who, state in [("ada", "happy"), ("bo", "drunk"), ("cy", "stressed"), ("di", "drunk")]:
        tale.states(who, state)
    cast = ["ada", "bo", "cy", "di"]
    entries = [{"body": body, "witnesses": cast, "timestamp": "1203-05-07"} for body in FEAST]
    for batch in entries if one_by_one else [entries]:
        api.post(tale.at("saga", "/entries"), batch)
    tale.move_clock(FOUR_DAYS_ON)
    return {who: tale.texts(who) for who in cast}


def test_four_witnesses_of_twenty_entries_remember_them_differently_and_always_alike(rated, api):
    rated.update(dict.fromkeys([FEAST[0], FEAST[4], FEAST[9], FEAST[13]], Rating(2, 1)))
    rated.update(dict.fromkeys([FEAST[1], FEAST[7], FEAST[15]], Rating(4, 2)))
    rated.update(dict.fromkeys([FEAST[5], FEAST[14]], Rating(4, 4, ["embarrassment"])))
    rated[FEAST[8]] = Rating(6, 5, ["violence"])
    kept = feast(api, "first")
    assert kept == feast(api, "second", one_by_one=True)
    assert kept["ada"] == sorted(FEAST)
    assert 0 < len(kept["bo"]) < len(kept["di"]) < 20
    assert set(kept["bo"]) < set(FEAST)
    assert not any(letter.isdigit() for text in kept["cy"] for letter in text)
    assert "The spare key hangs behind …" in kept["cy"]
    assert set(kept["di"]).isdisjoint([FEAST[5], FEAST[8], FEAST[14]])
    assert {FEAST[1], FEAST[7], FEAST[15]} <= set(kept["di"])


def test_the_demo_worlds_supper_shows_each_trait(reader, pages, api):
    pages.post("/demo/")
    [story] = api.get("/nodes?kind=story")["results"]
    entries = api.get(f"/nodes/{story['slug']}/entries")["results"]
    supper = {entry["id"] for entry in entries if entry["scene"] == "The Company supper"}
    assert len(supper) == 20
    for who, traits in [
        ("nessa", {"memory_quality", "enhanced_positive"}),
        ("ilse", {"memory_quality", "partial_blackout"}),
        ("tobin", {"detail_loss"}),
        ("crake", {"selective_memory"}),
    ]:
        events = api.get(f"/nodes/{who}/memory-events")["results"]
        memories = [event["processed_memory"] for event in events if event["entry_id"] in supper]
        assert {trait for memory in memories for trait, _cause in marks(memory)} == traits


@pytest.mark.parametrize(
    ("quality", "keeps_from", "engraves_from"),
    [("excellent", 1, 5), ("good", 2, 6), ("average", 3, 7), ("poor", 4, 8)],
)
def test_quality_shifts_both_thresholds(tale, quality, keeps_from, engraves_from):
    tale.traits("mira", memory_quality=quality)
    for importance in range(1, 11):
        tale.remember("mira", f"Thing {importance}.", importance=importance)
    medium = tale.process("mira", FOUR_DAYS_ON)["medium_term"]
    assert sorted(memory["importance"] for memory in medium) == list(range(keeps_from, 11))
    after = tale.process("mira", A_YEAR_ON)
    assert sorted(m["importance"] for m in after["long_term"]) == list(range(engraves_from, 11))
    assert after["stats"]["memory_quality"] == quality
    touched = {m["importance"] for m in after["long_term"] + tale.archive("mira") if m["traits"]}
    assert touched == {*range(*sorted([3, keeps_from])), *range(*sorted([7, engraves_from]))}


def test_a_pinned_memory_moves_on_once_a_better_memory_would_keep_it(tale):
    memory = tale.remember("mira", "A feather.", importance=2, pinned=True)
    tale.traits("mira", memory_quality="good")
    tale.process("mira", FOUR_DAYS_ON)
    assert tale.memory("mira", memory)["tier"] == "medium"


@pytest.mark.parametrize(
    ("topic", "text", "fields", "is_lost"),
    [
        ("violence", "Erik punched the guard.", {}, True),
        ("Gewalt", "Erik verprügelte den Wirt.", {}, True),
        ("violence", "他在路上遭到袭击。", {}, True),
        ("violence", "Erik killed the guard.", {}, True),
        ("violence", "The guard died in his sleep.", {}, False),
        ("horses", "She sold the horse.", {}, True),
        ("taxes", "A letter came.", {"tags": ["#taxes"]}, True),
        ("@erik", "@erik came to tea.", {}, True),
        ("violence", "She sold the horse.", {}, False),
        ("violence", "Erik punched the guard.", {"pinned": True}, False),
        ("violence", "Erik punched the guard.", {"tags": ["trauma"]}, False),
    ],
)
def test_a_shunned_topic_is_forgotten_on_leaving_short_term(
    rated, tale, topic, text, fields, is_lost
):
    rated.update(dict.fromkeys(VIOLENT, Rating(themes=["violence"])))
    tale.traits("mira", selective_memory=[topic])
    memory = tale.remember("mira", text, importance=8, **fields)
    assert memory["fate"] == ("forgotten" if is_lost else "compressed")
    tale.process("mira", FOUR_DAYS_ON)
    after = tale.memory("mira", memory)
    expected = ("trait", [("selective_memory", topic)]) if is_lost else (None, [])
    assert (after["reason"], marks(after)) == expected


def test_a_blackout_loses_some_events_which_the_author_can_see_and_restore(tale):
    tale.traits("mira", memory_conditions={"drunk": "partial_blackout"})
    tale.states("mira", "Betrunken")
    for number in range(6):
        tale.write(f"A heron flew to nest {number}.", "mira", "erik")
    tale.states("mira")
    sober = [tale.write(f"A crow flew to tree {number}.", "mira") for number in range(6)]
    lost = tale.archive("mira")
    assert 0 < len(lost) < 6
    assert all(marks(memory) == [("partial_blackout", "Betrunken")] for memory in lost)
    assert (len(tale.held("erik")), len(tale.held("mira"))) == (6, len(sober) + 6 - len(lost))
    context = tale.context("mira", "heron")["text"]
    assert f"Some events ({len(lost)}) left no trace" in context
    assert not any(m["content"] in context + str(tale.recall("mira", "heron")) for m in lost)
    tale.restore("mira", lost[0])
    assert lost[0]["content"] in tale.recall("mira", "heron")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("He owes 240 crowns.", "He owes … crowns."),
        ("The red key is not under the oil tank.", "The … key is not under …"),
        ("No one came on Monday.", "No one came on …"),
        ("Sie hat drei Ringe unter dem Stein versteckt.", "Sie hat … Ringe unter … versteckt."),
        ("他把三把钥匙藏在井里。", "他把…把钥匙藏在…。"),
        ("It rained. The king was murdered.", "… The king was murdered."),
        ("He killed the king. That was a lie.", "He killed the king. That was a lie."),
        ("Mr. Brown believed in the gods.", "Mr. Brown believed in the gods."),
        ("Er gab acht, dass es hielt.", "Er gab acht, dass es hielt."),
        ("他星期二把钥匙藏在教堂后面的第三块石头下面。", "他…把钥匙藏在…。"),
        ("Hello there.", "Hello there."),
        ("42", "42"),
    ],
)
def test_the_gist_has_gaps_and_no_new_word(text, left):
    rating = Rating(sentences=[9.0 if "king" in each else 1.0 for each in sentences(text)])
    assert blur(text, detect(text, "en"), lambda _sentence: [], rating) == left


def test_lost_details_are_in_nothing_that_the_character_gets(rated, tale):
    rated[None] = Rating(importance=7)
    tale.add("character", "Guard 7")
    tale.add("place", "Cistern")
    tale.traits("mira", memory_conditions={"stressed": "detail_loss"})
    tale.states("mira", "stressed")
    line = "Guard 7 hid 37 crowns in the Cistern."
    entry = tale.write(line, "mira", speaker="erik")
    [memory] = tale.held("mira")
    assert (memory["content"], memory["location"]) == ("Erik: Guard 7 hid … crowns in …", None)
    assert (memory["undistorted"], tale.texts("erik")) == (f"Erik: {line}", [f"Erik: {line}"])
    assert tale.recall("mira", "37 Cistern") == []
    tale.api.patch(f"/memory-atoms/{memory['id']}", {"summary": "Erik: I hid 38 crowns."})
    assert tale.texts("mira") == ["Erik: I hid … crowns."]
    tale.states("mira")
    tale.api.patch(f"/entries/{entry['id']}", {"body": "I secretly swore to pay 39 crowns."})
    tale.move_clock(A_YEAR_ON)
    given = str(tale.results("mira", "crowns")) + tale.context("mira", "crowns")["text"]
    assert ("pay … crowns" in given, "39 crowns" in given) == (True, False)


def test_happiness_raises_only_good_memories(reader, tale):
    tale.traits("mira", memory_conditions={"happy": "enhanced_positive"})
    tale.states("mira", "happy")
    for text, gain in [
        ("They laughed with joy.", 2),
        ("They wept with grief.", 0),
        ("He smiled as he killed the child.", 0),
        ("It rained.", 0),
    ]:
        hers, his = tale.write(text, "mira", "erik")["memories"]
        assert hers["importance"] - his["importance"] == gain


@pytest.mark.parametrize("tier", ["short", "medium", "long"])
def test_a_trauma_filter_shows_effects_until_a_trigger_comes_up(rated, tale, tier):
    rated[FIRE] = Rating(things=["fire", "mill"])
    mill = tale.add("place", "Old Granary")["slug"]
    tale.traits("mira", trauma_filter=True)
    memory = tale.remember("mira", FIRE, tier=tier, tags=["trauma"], location=mill)
    calm = tale.context("mira", "Who got killed?")["text"]
    assert "Grows tense when reminded of the fire" in calm
    assert not any(detail in calm for detail in ("killed", "Granary"))
    assert FIRE in tale.context("mira", "A fire breaks out.")["text"]
    [hidden], [shown] = tale.results("mira", "killed"), tale.results("mira", "fire")
    assert (hidden["veiled"], "killed" in hidden["content"]) == (True, False)
    assert (hidden["location"], "killed" in str(hidden["reasons"])) == (None, False)
    assert shown["content"] == tale.memory("mira", memory)["content"] == FIRE
    assert marks(memory) == [("trauma_filter", None)]
    tale.traits("mira")
    assert FIRE in tale.context("mira", "Breakfast.")["text"]


def test_the_context_never_names_a_topic_of_the_authors_own(tale):
    tale.traits("mira", memory_quality="poor", selective_memory=["violence", "the affair"])
    gaps = tale.context("mira")["text"].partition("distorted details:")[2]
    assert "poor memory" in gaps
    assert "Tends to forget violence and certain topics." in gaps


def test_traits_have_a_place_in_history(tale):
    entry = tale.write("Erik salted the soup 3 times.", "mira")
    tale.write("Hello.", "erik", timestamp=FOUR_DAYS_ON)
    tale.traits("mira", memory_quality="poor", selective_memory=["soup"])
    tale.api.patch(f"/entries/{entry['id']}", {"body": "Erik peppered the soup 3 times."})
    assert tale.texts("mira") == ["Erik peppered the soup 3 times."]
    for query, quality in [
        ("as_of_turn=1", "average"),
        ("as_of=1203-05-08", "average"),
        ("", "poor"),
    ]:
        assert tale.api.get(tale.at("mira", "/memory-traits", query))["memory_quality"] == quality


def test_an_unknown_effect_is_a_note_and_the_object_can_be_sent_back(tale):
    conditions = {"tired": "sees double", "drunk": "Partial blackout"}
    traits = tale.traits("mira", memory_conditions=conditions)
    assert traits["memory_conditions"] == {"tired": "sees double", "drunk": "partial_blackout"}
    assert traits["not_computed"] == ["tired"]
    assert tale.traits("mira", **traits) == traits
    patched = tale.api.patch(tale.at("mira", "/memory-traits"), {"trauma_filter": True})
    assert patched == traits | {"trauma_filter": True}
    refusal = tale.api.put(tale.at("mira", "/memory-traits"), {"memory_quality": "superb"}, 400)
    assert list(refusal["fields"]) == ["memory_quality"]


def test_states_are_switched_one_by_one(tale):
    tale.states("mira", "drunk", "seasick")
    switched = tale.api.patch(tale.at("mira", "/states"), {"on": ["hurt"], "off": ["betrunken"]})
    assert switched == {"states": ["seasick", "hurt"]}


def test_reactions_name_the_trigger_the_effect_and_the_memory(tale):
    fields = {"tier": "long", "triggers": ["smoke", "bells", "@erik"], "effects": "She freezes."}
    memory = tale.remember("mira", FIRE, **fields)
    [reaction] = tale.reactions("mira", "Smoke rises.", involved=["erik"])
    assert (reaction["id"], reaction["triggers"]) == (memory["id"], ["smoke", "Erik"])
    assert reaction["effects"] == "She freezes."
    assert tale.reactions("mira", "A calm sea.") == tale.reactions("erik", "Smoke rises.") == []
    tale.forget("mira", memory, override=True)
    assert tale.reactions("mira", "Smoke rises.") == []


def test_a_retcon_does_not_apply_a_later_trait_to_earlier_aging(tale):
    entry = tale.write("The cook laid 14 places at the long table.", "mira")
    tale.process("mira", FOUR_DAYS_ON)
    tale.traits("mira", selective_memory=["cook"])
    for body in ("The cook laid 15 places.", "The cook laid 16 places."):
        tale.api.patch(f"/entries/{entry['id']}", {"body": body})
        assert tale.texts("mira") == [body]


def test_effects_and_past_reactions_go_by_the_triggers_of_the_time(tale):
    tale.write("It begins.", "erik")
    memory = tale.remember("mira", "Es war schlimm.", tier="long", triggers=["Schreie"])
    assert "Schreie" in memory["effects"]
    tale.write("It goes on.", "erik")
    tale.revise("mira", memory, triggers=["Wasser"], override=True)
    for situation in ("Ein Schrei ertönt.", "Jemand schreit."):
        assert tale.reactions("mira", situation) == []
        assert len(tale.reactions("mira", situation, as_of_turn=1)) == 1


@pytest.mark.parametrize(
    ("trigger", "situation", "fires"),
    [
        ("fire", "There is no open fire in the hall.", False),
        ("fire", "She cannot escape the fire.", True),
        ("fire", "No water is left, and the fire spreads.", True),
        ("@erik", "Erik is not here.", False),
        ("@erik", "Erik is not happy.", True),
        ("Feuer", "Im Saal brennt kein Feuer.", False),
        ("Feuer", "Sie kann das Feuer nicht löschen.", True),
        ("大火", "这里没有大火。", False),
        ("大火", "她逃不出大火。", True),
    ],
)
def test_a_trigger_does_not_fire_for_what_is_said_not_to_be_there(tale, trigger, situation, fires):
    tale.remember("mira", "It was bad.", tier="long", triggers=[trigger])
    assert bool(tale.reactions("mira", situation)) is fires


def test_triggers_and_effects_are_concrete_or_absent(reader, tale):
    vague, vivid = (
        tale.remember("mira", text, tier="long", tags=["trauma"])
        for text in ("She weighed the options and the reasons.", "A wolf leapt from the hedge.")
    )
    assert (vague["triggers"], vague["effects"]) == ([], "")
    assert {*vivid["triggers"]} == {"wolf", "hedge"}
