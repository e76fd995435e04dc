import uuid

import pytest
from django.apps import apps

from core import jobs, progress
from core.errors import Refusal
from memories.models import MemoryAtom
from stories.branches.tables import TABLES, rows_in
from tests.database import everything
from tests.worldream.routes import furnish
from worldream.account.download import _path_to_world


def test_a_fork_at_turn_20_of_40_knows_the_first_20_and_nothing_crosses_later(tale):
    lines = [
        {"body": f"Heron {n}.", "witnesses": ["mira"], "timestamp": "1203-05-07"}
        for n in range(1, 41)
    ]
    tale.api.post(tale.at("saga", "/entries"), lines)
    fork = tale.fork(at_turn=20)
    assert sorted(fork.recall("mira", "heron", limit=99)) == sorted(
        line["body"] for line in lines[:20]
    )
    assert fork.write("A crow in the fork.", "mira")["sequence"] == 21
    tale.write("A crow at home.", "mira")
    assert (fork.recall("mira", "crow"), tale.recall("mira", "crow")) == (
        ["A crow in the fork."],
        ["A crow at home."],
    )
    [_main, run] = tale.api.get("/worlds/vale/simulations")["results"]
    assert (run["fork_of"], run["at_turn"], run["turn"]) == ("main", 20, 21)


def test_a_fork_copies_every_table_that_belongs_to_a_simulation(tale):
    of_a_world = {m for m in apps.get_models() if _path_to_world(m) is not None}
    shared = {"World", "Card", "Membership", "Node", "Persona", "Simulation"}
    shared.add("GatewayRequest")  # It is a log, and no part of the story.
    assert {model.__name__ for model in of_a_world - TABLES.keys()} == shared
    furnish(tale)
    tale.fork()
    main, fork = (tale.world.simulations.get(slug=slug) for slug in ("main", "fork"))
    counts = [{model: rows_in(run, model).count() for model in TABLES} for run in (main, fork)]
    assert counts[0] == counts[1]
    assert sum(map(bool, counts[0].values())) > 20


def test_the_first_ids_work_in_a_fork_and_change_only_its_copy(tale):
    entry = tale.write("The ring holds a ruby.", "mira", "erik")
    memory = entry["memories"][0]
    claim = tale.believe("mira", "He is rich", pro=[memory])
    fork = tale.fork()
    assert fork.memory("mira", memory)["origin_id"] == memory["id"]
    fork.revise("mira", memory, importance=9)
    assert fork.believe("erik", "She is rich", about="mira", pro=[memory])["unsupported"] is False
    tale.api.patch(f"/claims/{claim['id']}?simulation=fork", {"version": 1, "confidence": 0.1})
    tale.api.patch(
        f"/entries/{entry['id']}?simulation=fork", {"body": "The ring holds a sapphire."}
    )
    assert (tale.recall("erik", "ring"), fork.recall("erik", "ring")) == (
        ["The ring holds a ruby."],
        ["The ring holds a sapphire."],
    )
    assert (tale.claims("mira"), tale.claims("erik")) == ([claim], [])

    differences = tale.api.get(tale.at("mira", "/compare/fork"))["results"]
    assert [(d["kind"], d["here"]["text"], d["there"]["text"]) for d in differences] == [
        ("belief", "He is rich", "He is rich"),
        ("memory", "The ring holds a ruby.", "The ring holds a sapphire."),
    ]
    assert tale.api.get(tale.at("ash", "/compare/fork"))["results"] == []


def test_only_erasing_crosses_forks_and_spares_one_that_was_rewritten(tale):
    entry = tale.write("The zorblax sleeps.", "mira")
    same, rewritten = tale.fork(), tale.fork("other")
    deeper = same.fork("deeper")
    tale.api.patch(f"/entries/{entry['id']}?simulation=other", {"body": "The cat sleeps."})
    assert deeper.recall("mira", "zorblax")
    tale.api.delete(f"/memory-atoms/{same.held('mira')[0]['id']}?with_entry=true")
    assert "zorblax" not in str(everything())
    assert (deeper.recall("mira", "zorblax"), rewritten.texts("mira")) == ([], ["The cat sleeps."])


def test_a_fork_has_its_sources_own_nodes_and_outlives_it(tale):
    draft = tale.fork("draft")
    tale.add("character", "Zed", simulation="draft")
    draft.write("Zed rang the bell.", "zed")
    fork = draft.fork()
    tale.api.delete("/worlds/vale/simulations/draft")
    assert fork.recall("zed", "bell") == ["Zed rang the bell."]
    tale.api.get(tale.at("zed"), 404)


def test_a_fork_keeps_its_vectors(real_embedder, tale):
    tale.write("A puppy barked.", "mira")
    jobs.run_queued()
    assert tale.fork().recall("mira", "dog") == ["A puppy barked."]


@pytest.mark.parametrize(
    ("given", "status", "field"),
    [
        ({"at_turn": 2}, 400, "at_turn"),
        ({"fork_of": "nowhere"}, 400, "fork_of"),
        ({"clock": "real"}, 400, "clock"),
        ({"slug": "main"}, 409, "slug"),
    ],
)
def test_a_bad_fork_is_refused_and_leaves_nothing(tale, given, status, field):
    tale.write("It rained.", "mira")
    before = everything()
    refusal = tale.api.post(
        "/worlds/vale/simulations", {"slug": "b", "fork_of": "main"} | given, status
    )
    assert (list(refusal["fields"]), everything()) == ([field], before)


def test_a_fork_reports_progress_and_is_all_or_nothing(tale, monkeypatch):
    tale.write("It rained.", "mira")
    before, watch, seen, report = everything(), uuid.uuid4(), [], progress.report

    def fail_late(step, done, total):
        report(step, done, total)
        seen.append(progress.of(watch)["done"])
        if MemoryAtom.objects.filter(simulation__slug="b").exists():
            raise Refusal("The disk is full.")

    monkeypatch.setattr(progress, "report", fail_late)
    tale.api.post(
        f"/worlds/vale/simulations?progress={watch}", {"slug": "b", "fork_of": "main"}, 400
    )
    assert seen == list(range(12))
    assert (everything(), tale.api.get(f"/progress/{watch}")["total"]) == (before, 0)


def test_a_rewind_loads_an_old_save(tale):
    tale.write("Erik lent her the brass key.", "mira", external_id="one")
    tale.write("The innkeeper died.", "mira", timestamp="1205-01-01", external_id="two")
    before = everything()
    seen = tale.api.post(tale.of_world("/rewind/preview"), {"to_turn": 1}, 200)
    assert everything() == before
    assert (seen["entries_deleted"], seen["clock_after"]) == (1, "1203-05-07T12:00:00Z")
    assert [(c["before"] is None, c["after"] is None) for c in seen["changes"]] == [
        (False, True),
        (True, False),
    ]

    tale.api.post(tale.of_world("/rewind"), {"to_turn": 3}, 400)
    assert tale.api.post(tale.of_world("/rewind"), {"to_turn": 1}, 200)["turn"] == 1
    assert tale.recall("mira", "key innkeeper") == ["Erik lent her the brass key."]
    assert tale.write("He lived.", "mira", external_id="two")["sequence"] == 2


def test_a_save_is_a_note_and_loading_it_takes_back_what_was_done_by_hand(tale):
    tale.write("The gate opened.", "mira")
    clock, marker = tale.clock, tale.write("Saved.", type="note")
    tale.remember("mira", "She found a sword.")
    tale.move_clock("1203-05-08T12:00:00Z")
    tale.api.post(tale.of_world("/rewind"), {"to_turn": marker["sequence"] - 1}, 200)
    assert (tale.texts("mira"), tale.clock) == (["The gate opened."], clock)


@pytest.mark.parametrize("witnesses", [[], ["ash"]])
def test_an_erasure_finds_a_forks_entry_whoever_witnesses_it_there(tale, witnesses):
    entry = tale.write("The zorblax sleeps.", "erik")
    tale.fork()
    for present in ([], witnesses):
        tale.api.patch(f"/entries/{entry['id']}?simulation=fork", {"witnesses": present})
    tale.api.delete(f"/memory-atoms/{entry['memories'][0]['id']}?with_entry=true")
    assert "zorblax" not in everything()


def test_an_erasure_spares_a_memory_that_a_fork_has_reworded(tale):
    [memory] = tale.write("The zorblax sleeps.", "erik")["memories"]
    fork = tale.fork()
    tale.api.patch(f"/memory-atoms/{memory['id']}?simulation=fork", {"summary": "The cat purrs."})
    tale.api.delete(f"/memory-atoms/{memory['id']}")
    assert (tale.texts("erik"), fork.texts("erik")) == ([], ["The cat purrs."])


def test_a_fork_cannot_delete_the_story_of_its_source(tale):
    tale.write("The gate opened.", "mira")
    answer = tale.api.send("DELETE", tale.fork().at("saga"))
    assert (answer.status_code, tale.texts("mira")) == (409, ["The gate opened."])


def test_common_knowledge_that_a_fork_brings_back_reaches_newer_characters(tale):
    tale.write("The gate opened.", "mira")
    lore = tale.api.post(tale.of_world("/knowledge"), {"content": "The king is dead."})
    tale.write("The gate shut.", "mira")
    tale.api.delete(tale.of_world(f"/knowledge/{lore['id']}"))
    tale.add("character", "Zed")
    assert (tale.texts("zed"), tale.fork(at_turn=1).texts("zed")) == ([], ["The king is dead."])
