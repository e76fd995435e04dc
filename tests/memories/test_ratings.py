import pytest
from django.db import connection

from analysis.meaning import head
from analysis.meaning.rating import Rating, rate
from core import embedder, jobs
from core.worker import LocalWorker
from memories import ratings
from memories.models import MemoryAtom
from tests.tale import Tale

A_YEAR_ON = "1204-07-01"
GRAVE, SLIGHT = "My brother did not come back from the war.", "These stairs will be the end of me."


def test_a_stated_importance_outranks_the_model_until_it_is_taken_away(reader, tale):
    entry = tale.write(SLIGHT, "mira", importance=9)
    assert (entry["importance"], entry["memories"][0]["tier"]) == (9, "long")
    again = tale.api.patch(f"/entries/{entry['id']}", {"importance": None})
    assert again["memories"][0]["importance"] <= 3
    refused = tale.api.post(tale.at("saga", "/entries"), {"body": "Hm.", "importance": 11}, 400)
    assert "importance" in str(refused)


def test_time_forgets_nothing_until_a_model_has_rated_it(rated, tale, request):
    rated[None] = None
    for text in (GRAVE, SLIGHT):
        assert tale.write(text, "mira", speaker="ash")["memories"][0]["importance"] == 5
    tale.write("It is stated to be slight.", "mira", importance=1)
    tale.move_clock(A_YEAR_ON)
    assert len(tale.held("mira")) == 2
    request.getfixturevalue("all_models")
    LocalWorker().tick()
    jobs.run_queued()
    assert [(m["content"], m["tier"]) for m in tale.held("mira")] == [(f"Ash: {GRAVE}", "long")]


@pytest.mark.one_database
def test_an_earlier_releases_importance_stays_until_the_story_is_read_again(rated, tale, request):
    rated[None] = Rating(8, 8, ["death"])
    entry = tale.write(SLIGHT, "mira")
    MemoryAtom.objects.update(rating={}, unread=0)
    request.getfixturevalue("all_models")
    wider = tale.api.patch(f"/entries/{entry['id']}", {"witnesses": ["mira", "erik"]})
    jobs.run_queued()
    assert [m["importance"] for m in wider["memories"]] == [8, 8]
    assert tale.held("erik")[0]["tags"] == ["#trauma", "#death"]
    tale.api.post(tale.at("saga", "/reread"), status=204)
    assert tale.held("erik")[0]["importance"] <= 3


@pytest.mark.one_database
@pytest.mark.parametrize("language", ["fr", "en"])
def test_a_death_in_french_is_a_death(multilingual, api, language):
    tale = Tale(api, language=language)
    tale.write("Ma grand-mère est décédée pendant la nuit.", "mira", speaker="ash")
    [memory] = tale.held("mira")
    assert (memory["importance"] >= 7, "#death" in memory["tags"]) == (True, True)
    assert "décédée" in tale.context("mira", "la nuit")["text"]


@pytest.mark.parametrize(
    "text", ["lol ok cuz im old", "Picasso, van gogh", "Xq'th ra Vhorl!", "ツ"]
)
def test_slang_and_names_do_not_call_for_the_multilingual_model(text):
    assert ratings.model_language(text, "en") == "en"


@pytest.mark.one_database
@pytest.mark.django_db(transaction=True)
def test_no_model_runs_inside_a_transaction(all_models, tale, monkeypatch):
    inside, read = [], head.read
    monkeypatch.setattr(
        head, "read", lambda *a, **k: inside.append(connection.in_atomic_block) or read(*a, **k)
    )
    entry = tale.write("My uncle keeps bees in Orkney.", "mira", speaker="ash")
    tale.api.patch(f"/entries/{entry['id']}", {"body": "My aunt keeps goats in Orkney."})
    jobs.run_queued()
    assert (len(inside) >= 3, any(inside)) == (True, False)


@pytest.mark.parametrize(
    "text", ["word " * 20_000, "Go. " * 25_000, "x" * 100_000, "…", "\ud800"], ids=range(5)
)
def test_the_reading_of_any_text_is_bounded(reader, text):
    text = ratings.normal(text)
    assert len(head.passages(text)) <= head.MAX_PASSAGES
    assert len(head.passages(text, by_sentence=True)) <= head.MAX_SENTENCES
    assert 1 <= rate([text], embedder.reading_model())[0].importance <= 10
