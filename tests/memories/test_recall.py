import statistics

import pytest

from benchmarks.locomo import Conversation
from core import embedder, jobs
from core.models import Job
from core.worker import LocalWorker
from memories.models import MemoryAtom, Remembrance
from tests.conftest import shared_file
from tests.tale import Tale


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
    def offline(model, download):
        raise OSError("no network")

    unloaded = embedder.Embedder(real_embedder.model)
    monkeypatch.setattr(embedder, "current", lambda: unloaded)
    with monkeypatch.context() as patch:
        patch.setattr(embedder, "_fetch", offline)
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


def test_a_real_conversation_is_answered_by_keywords_alone(api):
    conversation = Conversation.read(shared_file("locomo/26.json"))

    def post(path, body):
        return api.client.post(path, body, "application/json").json()

    conversation.ingest(post)
    assert statistics.mean(conversation.recalls(post)) >= 0.75


def test_narration_is_not_recalled_for_standing_next_to_a_match(tale):
    for body in ("It rained.", "The children sang.", "A cart passed."):
        tale.write(body, "mira")
    assert tale.recall("mira", "children") == ["The children sang."]
