import statistics
from dataclasses import replace

import pytest

from benchmarks.conversations import LabelledChat
from core import embedder, jobs
from core.models import Job
from core.worker import LocalWorker
from memories.knowledge import Viewpoint
from memories.models import MemoryAtom, Remembrance
from memories.recall import cache
from memories.recall.documents import DocumentReader
from memories.recall.results import fetch
from memories.recall.search import recall
from tests.conftest import shared_file
from tests.tale import Tale
from worlds.directory import Directory

pytestmark = pytest.mark.one_database


def test_a_character_without_memories_recalls_nothing_in_a_world_full_of_them(tale):
    for number in range(5):
        tale.write(f"The key is in drawer {number}.", "erik", "ash")
    assert tale.recall("mira", "key") == []
    assert tale.context("mira", "key")["included"] == []


def test_nothing_relevant_is_an_empty_result(tale):
    tale.write("The key is in the drawer.", "mira")
    assert tale.recall("mira", "xylophone") == tale.recall("mira", "the") == []


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("米拉用黄铜钥匙打开了箱子", "钥匙"),
        ("她拔出了剑", "剑"),
        ("Schwertkampf", "Schwert"),
        ("Sie übte den Schwertkampf.", "Kampf"),
        ("Sie zog ihr Schwert aus der Scheide.", "Schwertkampf"),
        ("Die Häuser brannten.", "Haus"),
        ("Der Müller starb im Winter.", "Wann ist er gestorben?"),
        ("Sie hat das Pferd gekauft.", "Wer wollte etwas kaufen?"),
        ("She bought a horse.", "What did she buy?"),
        ("She was opening crates.", "who opened the crate?"),
    ],
)
def test_keywords_alone_find_it(tale, text, query):
    for content in ("It rained all day.", "今天下雨了", "Es regnete den ganzen Tag.", text):
        tale.remember("mira", content)
    assert tale.recall("mira", query) == [text]


@pytest.mark.parametrize(
    "query", ["O'Brien -sword (old)", 'sword" OR 1=1 --', "sword* AND NOT [x", "%sword_ \\ $1 😀"]
)
def test_a_query_has_no_operators(api, query):
    tale = Tale(api, "night-city")
    tale.remember("mira", "O'Brien sold the old sword.")
    assert tale.recall("mira", query) == ["O'Brien sold the old sword."]


def test_an_old_relevant_memory_beats_a_fresh_one(tale):
    tale.remember("mira", "The brass key opens the cellar.", timestamp="1190-01-01", tier="long")
    tale.write("The cellar smelled damp.", "mira")
    best = tale.results("mira", "Which key opens the cellar?")[0]
    assert best["content"] == "The brass key opens the cellar."
    assert best["reasons"] == ["Matches: key, opens, cellar"]


def test_any_name_of_a_character_finds_what_is_about_them(tale):
    tale.add("character", "诸葛亮", aliases=["孔明"])
    tale.add("character", "Oda Voss", slug="oda")
    tale.remember("mira", "孔明借了箭。")
    tale.remember("mira", "@oda left.")
    assert tale.recall("mira", "诸葛亮") == ["孔明借了箭。"]
    assert tale.recall("mira", "Voss") == ["@oda left."]


def test_an_answer_is_found_through_its_question_but_never_through_an_unheard_one(tale):
    tale.write("Where is the key?", "mira", speaker="erik")
    tale.write("Under the third stair.", "mira", "ash", "erik")
    assert "Under the third stair." in tale.recall("mira", "key")
    assert tale.recall("ash", "key") == []


def test_recall_changes_nothing_and_sees_each_write(tale):
    tale.remember("mira", "The heron flew.")
    before = list(Remembrance.objects.values())
    assert len(tale.recall("mira", "heron")) == 1
    assert list(Remembrance.objects.values()) == before
    tale.remember("mira", "Another heron.")
    assert (len(tale.recall("mira", "heron")), len(tale.recall("mira", "heron", limit=1))) == (2, 1)


def test_the_embedder_finds_a_memory_that_shares_no_word(real_embedder, tale):
    for text in ("The physician bandaged her wounded leg.", "They ate soup.", "The ship sailed."):
        memory = tale.remember("mira", text)
    assert tale.recall("mira", "doctor treats injury") == []
    jobs.run_queued()
    assert tale.recall("mira", "doctor treats injury") == [
        "The physician bandaged her wounded leg."
    ]
    tale.revise("mira", memory, content="A puppy barked.")
    jobs.run_queued()
    assert (tale.recall("mira", "dog"), tale.recall("mira", "boat")) == (["A puppy barked."], [])


def test_without_a_download_recall_goes_by_keywords_and_embedding_waits(
    real_embedder, tale, pages, monkeypatch
):
    def offline(*args, **options):
        raise OSError("no network")

    monkeypatch.setattr(embedder, "_embedders", {})
    with monkeypatch.context() as patch:
        patch.setattr("analysis.encoders.downloads.try_to_load_from_cache", lambda *args: None)
        patch.setattr("analysis.encoders.downloads.hf_hub_download", offline)
        tale.remember("mira", "A puppy barked.")
        jobs.run_queued()
        status = tale.api.get("/status")
        assert (status["pending_jobs"], status["embedder"]) == (0, None)
        assert "could not be downloaded" in status["embedder_detail"]
        assert "could not be downloaded" in pages.get("/").text
        assert (tale.recall("mira", "puppy"), tale.recall("mira", "dog")) == (
            ["A puppy barked."],
            [],
        )
    jobs.sweep(everything=True)
    jobs.run_queued()
    assert tale.recall("mira", "dog") == ["A puppy barked."]


def test_what_was_stored_with_the_embedder_off_is_embedded_once_it_is_on(tale, request):
    tale.remember("mira", "A puppy barked.")
    assert not Job.objects.exists()
    request.getfixturevalue("real_embedder")
    LocalWorker().tick()
    assert not MemoryAtom.objects.filter(embedder="").exists()


def quality(api, conversation):
    def post(path, body):
        return api.client.post(path, body, "application/json").json()

    conversation.ingest(post)
    jobs.run_queued(slow=False)  # The floors hold even before the statements are found.
    return statistics.mean(conversation.recalls(post))


@pytest.mark.parametrize(("with_embedder", "floor"), [(False, 0.79), (True, 0.83)])
def test_the_floor_on_a_real_conversation(api, request, with_embedder, floor):
    conversation = LabelledChat.read(shared_file("locomo/26.json"))
    if with_embedder:
        request.getfixturevalue("real_embedder")
    assert quality(api, conversation) >= floor


@pytest.mark.parametrize("language", ["de", "zh"])
def test_the_floor_in_german_and_chinese_which_the_multilingual_model_raises_by_itself(
    api, request, language
):
    story = LabelledChat.story(language)
    by_keywords = quality(api, story)
    request.getfixturevalue("multilingual")
    assert quality(api, replace(story, name="again")) > by_keywords >= 0.84


@pytest.fixture(params=[False, True], ids=["keywords", "embedder"])
def either_way(request):
    if request.param:
        request.getfixturevalue("real_embedder")


@pytest.mark.parametrize(
    ("line", "question"),
    [
        ("I arrived yesterday.", "What happened on 6 May 1203?"),
        ("Ich bin gestern angekommen.", "Was geschah am 6. Mai 1203?"),
        ("我是昨天到的。", "1203年5月6日发生了什么？"),
    ],
)
def test_yesterday_is_found_by_its_date(either_way, tale, line, question):
    for day in ("04-07", "05-07", "06-07"):
        entry = tale.write(
            line, "mira", speaker="erik", timestamp=f"1203-{day}", scene=day, external_id=day
        )
    jobs.run_queued()
    best = tale.results("mira", question)[0]
    assert (best["external_id"], entry["external_id"]) == ("05-07", "06-07")
    assert "Speaks of the time asked about" in best["reasons"]


@pytest.mark.parametrize(
    "text", ["那是十万年前。", "It was 3000 years ago.", "In the year 9999.", "It is cell 9077."]
)
def test_far_dates_and_bare_numbers_are_ordinary(tale, text):
    tale.write(text, "mira")
    tale.remember("mira", "Soup.", timestamp="9077-01-01")
    assert tale.recall("mira", text) == [text]


def test_a_relevant_old_memory_beats_an_irrelevant_one_of_yesterday(either_way, tale):
    tale.write("A fierce quarrel broke out, and Erik was murdered.", "mira")
    tale.remember("mira", "The key lies in the well.", timestamp="1190-01-01", importance=1)
    jobs.run_queued()
    assert tale.recall("mira", "Where is the key?")[0] == "The key lies in the well."


@pytest.mark.parametrize(
    "question", ["Whom does Mira serve?", "Mira serves", "Who is Mira's master?"]
)
def test_the_later_of_two_like_facts_comes_first_and_the_earlier_stays_dated(
    either_way, tale, question
):
    tale.write("Mira serves the Baron.", "erik")
    tale.write("Mira now serves the Queen.", "erik", timestamp="1203-08-05T12:00")
    jobs.run_queued()
    assert tale.recall("erik", question) == ["Mira now serves the Queen.", "Mira serves the Baron."]
    assert tale.recall("erik", "Did Mira serve the Baron?")[0] == "Mira serves the Baron."
    assert (
        "[about three months ago] Mira serves the Baron." in tale.context("erik", question)["text"]
    )


def test_a_warm_index_follows_forgetting_restoring_rewording_and_erasing(tale):
    memories = [tale.remember("mira", f"Heron {number}.") for number in range(3)]
    tale.forget("mira", memories[0])
    cache.drop([tale.world.main.pk])
    assert sorted(tale.recall("mira", "heron")) == ["Heron 1.", "Heron 2."]
    tale.restore("mira", memories[0])
    tale.revise("mira", memories[1], content="A crow.")
    assert sorted(tale.recall("mira", "heron")) == ["Heron 0.", "Heron 2."]
    tale.api.delete(f"/memory-atoms/{memories[2]['id']}")
    tale.forget("mira", memories[1])
    assert tale.recall("mira", "heron crow") == ["Heron 0."]


def test_what_others_remember_changes_no_score(tale):
    for text in ("The key is lost.", "The cup is full."):
        tale.write(text, "mira")
    before = tale.results("mira", "key cup")
    for _ in range(3):
        tale.write("Where is the key?", "erik", "ash")
    assert tale.results("mira", "key cup") == before


def test_a_new_name_is_known_to_the_next_query(tale):
    tale.remember("mira", "@erik left.")
    assert tale.recall("mira", "Red") == []
    tale.api.patch(tale.at("erik"), {"aliases": ["Red"]})
    assert tale.recall("mira", "Red") == ["@erik left."]


def test_narration_is_not_recalled_for_standing_next_to_a_match(tale):
    for body in ("It rained.", "The children sang.", "A cart passed."):
        tale.write(body, "mira")
    assert tale.recall("mira", "children") == ["The children sang."]


def test_the_later_of_two_like_facts_comes_first_in_chinese(api):
    tale = Tale(api, forgetting=False)
    tale.write("米拉效忠男爵。", "erik")
    tale.write("米拉现在效忠女王。", "erik", timestamp="1203-08-05T12:00")
    assert tale.recall("erik", "米拉效忠谁") == ["米拉现在效忠女王。", "米拉效忠男爵。"]


@pytest.mark.parametrize(
    "when", ["th\u0131s week", "last fr\u0131day", "in Apr\u0130l", "on 6 \u017feptember 1203"]
)
def test_a_date_with_a_lookalike_letter_is_just_words(tale, when):
    tale.remember("mira", f"We sailed {when}.")
    assert tale.recall("mira", f"Who sailed {when}?") == [f"We sailed {when}."]


def test_a_line_from_long_afterwards_is_not_beside_a_match(api):
    tale = Tale(api, forgetting=False)
    tale.write("Where is the key?", "erik", speaker="ash", type="dialog")
    tale.write("In the well.", "ash", speaker="erik", type="dialog")
    tale.write("Soup again.", "erik", speaker="ash", type="dialog", timestamp="1203-08-05T12:00")
    found = tale.recall("erik", "key")
    assert len(found) == 2
    assert not any("Soup" in text for text in found)


def test_a_node_made_during_a_request_is_not_lost_to_the_index(tale):
    tale.write("It rained.", "mira")
    simulation = tale.world.main
    stale = Directory.for_reading(simulation)
    tale.add("character", "Zed")
    tale.write("@zed took the key.", "mira")
    recall(Viewpoint(tale.node("mira"), simulation), "key", directory=stale)
    (found,) = recall(Viewpoint(tale.node("mira"), tale.world.main), "key")  # the next request
    assert "zed" in [node.slug for node in found.memory.atom.about]


def test_a_result_is_never_fetched_from_another_character(tale):
    tale.remember("erik", "The password is heron.")
    theirs = Remembrance.objects.get(character=tale.node("erik"))
    directory = Directory(theirs.simulation)
    for slug, count in [("erik", 1), ("mira", 0)]:
        viewpoint = Viewpoint(tale.node(slug), theirs.simulation)
        assert len(list(fetch(viewpoint, {theirs.pk: ()}, directory))) == count


@pytest.mark.parametrize(
    ("old", "new", "now", "then"),
    [
        (
            "I live in Camden.",
            "I moved to Highgate.",
            "Where does Erik live?",
            "Where did Erik live?",
        ),
        (
            "I hid the key in the old well behind the mill.",
            "I moved the key to the chapel.",
            "Where is the key?",
            "Where was the key hidden first?",
        ),
        (
            "I work at the bakery.",
            "I quit last week.",
            "Where does Erik work?",
            "Where did he work?",
        ),
        (
            "Ich wohne in Bonn.",
            "Ich bin nach Ulm umgezogen.",
            "Wo wohnt er?",
            "Wo wohnte er früher?",
        ),
        ("我住在城东。", "我搬到江南了。", "他住哪儿？", "他以前住哪儿？"),
    ],
)
def test_an_update_in_other_words_comes_first_unless_the_past_is_asked_about(
    either_way, api, old, new, now, then
):
    tale = Tale(api, forgetting=False)
    tale.write(old, "mira", speaker="erik")
    tale.write(new, "mira", speaker="erik", timestamp="1203-06-20", scene="June")
    tale.write(
        "Now the soup is cold.", "mira", speaker="erik", timestamp="1203-07-01", scene="July"
    )
    jobs.run_queued()
    assert tale.recall("mira", now)[0].endswith(new)
    assert tale.recall("mira", then)[0].endswith(old)


def test_anothers_change_overtakes_nothing(tale):
    tale.write("I live in Camden.", "mira", speaker="erik")
    tale.write(
        "Erik, I moved to Highgate.", "mira", speaker="ash", timestamp="1203-05-09", scene="2"
    )
    assert tale.recall("mira", "Where does Erik live?")[0] == "Erik: I live in Camden."


def test_yesterday_in_a_question_is_a_date_and_not_a_word(tale):
    tale.add("character", "April")
    tale.remember("mira", "Yesterday it snowed.", timestamp="1202-04-10")
    tale.write("A comet passed.", "mira", timestamp="1203-05-06T20:00")
    tale.move_clock("1203-05-07T12:00")
    for question in ("What happened yesterday?", "What did April's army of 300 see yesterday?"):
        assert tale.recall("mira", question) == ["A comet passed."]


def test_an_index_reads_only_what_differs_after_a_deletion_or_a_step_in_time(tale, monkeypatch):
    written = [tale.write(f"Heron {number}.", "mira") for number in range(1, 6)]
    assert len(tale.recall("mira", "heron")) == len(tale.recall("mira", "heron", as_of_turn=5)) == 5
    read, documents = [], DocumentReader.documents
    monkeypatch.setattr(
        DocumentReader, "documents", lambda self, ids: read.extend(ids) or documents(self, ids)
    )
    tale.api.delete(f"/entries/{written[4]['id']}")
    tale.api.patch(f"/entries/{written[0]['id']}", {"body": "A crow."})
    assert sorted(tale.recall("mira", "heron")) == ["Heron 2.", "Heron 3.", "Heron 4."]
    assert tale.recall("mira", "heron", as_of_turn=2) == ["Heron 2."]
    assert sorted(tale.recall("mira", "heron", as_of_turn=3)) == ["Heron 2.", "Heron 3."]
    assert len(read) == 3
