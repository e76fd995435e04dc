"""Each atom's text is analysed once, and what reads it later uses the stored record."""

import pytest

from analysis import VERSION, Analysis, analyser
from core import jobs
from memories import tasks
from memories.analyses import UNANALYSED
from memories.models import MemoryAtom
from tests.transfer.conftest import bring, download, tale_of

SECRET = "I hid the stolen ruby under the lighthouse stairs."


def stored(memory):
    atom = MemoryAtom.objects.get(pk=memory["id"])
    assert atom.analysis_version == VERSION
    return Analysis.from_json(bytes(atom.analysis))


@pytest.fixture
def analysed(monkeypatch):
    """The texts that have been analysed, in order."""
    texts, original = [], analyser._analyse

    def record(passage, cast):
        texts.append(passage.text)
        return original(passage, cast)

    monkeypatch.setattr(analyser, "_analyse", record)
    return texts


def warnings(tale):
    jobs.run_queued()
    return [w["entry_id"] for w in tale.api.get(tale.at("saga", "/continuity"))["results"]]


def test_an_entry_is_analysed_once_for_all_its_witnesses_and_readers(tale, analysed):
    lines = [SECRET, "I love figs.", "I hate figs.", SECRET.replace("I", "Ash")]
    tale.write(lines[0], "mira", speaker="ash")
    tale.write(lines[1], "mira", "erik", speaker="ash")
    tale.write(lines[2], "mira", "erik", speaker="ash")
    slip = tale.write(lines[3], "mira", speaker="erik")
    assert f"Ash: {SECRET}" in tale.recall("mira", "ruby")
    assert len(tale.conflicts()) == 3
    assert warnings(tale) == [slip["id"]]
    assert analysed == lines


def test_the_record_holds_the_language_terms_mentions_and_dates(tale):
    entry = tale.write("Gestern hat Erik den Schlüssel in den Brunnen geworfen.", "mira")
    analysis = stored(entry["memories"][0])
    assert analysis.language == "de"
    assert analysis.mentions == [(tale.node("erik").pk, 12, 16)]
    assert analysis.dates == [("day", -1, 0)]
    assert "schlussel" in analysis.terms


def test_another_language_is_recorded_as_such_and_found_by_its_words(tale):
    text = "Le vieux pêcheur a caché la clé derrière la cheminée."
    assert stored(tale.write(text, "mira")["memories"][0]).language == "other"
    assert tale.recall("mira", "cheminée") == [text]


@pytest.mark.parametrize("how", ["entry", "atom", "own memory"])
def test_an_edit_leaves_no_word_of_the_old_text_in_the_record(tale, how):
    new = "The heron flew over the mill."
    if how == "own memory":
        memory = tale.remember("mira", SECRET)
        assert "rubi" in stored(memory).terms
        tale.revise("mira", memory, content=new)
    else:
        entry = tale.write(SECRET, "mira")
        [memory] = entry["memories"]
        route = f"/entries/{entry['id']}" if how == "entry" else f"/memory-atoms/{memory['id']}"
        tale.api.patch(route, {"body" if how == "entry" else "summary": new})
    assert (tale.recall("mira", "heron"), tale.recall("mira", "ruby")) == ([new], [])
    is_shared_text_kept = MemoryAtom.objects.get(pk=memory["id"]).summary == SECRET
    assert ("rubi" in stored(memory).terms) == is_shared_text_kept


def test_a_new_name_makes_only_the_texts_that_use_it_be_read_again(tale, analysed):
    tale.write("Oda is alive.", "mira")
    tale.write(SECRET, "mira", speaker="ash")
    slip = tale.write(SECRET.replace("I", "Ash"), "mira", speaker="erik")
    tale.add("character", "Oda")
    analysed.clear()
    assert warnings(tale) == [slip["id"]]
    assert analysed == ["Oda is alive."]


@pytest.mark.parametrize(
    "stale", [UNANALYSED, {"analysis": b"of another shape", "analysis_version": 0}]
)
def test_memories_without_a_current_record_are_found_and_then_given_one(tale, analysed, stale):
    [memory] = tale.write(SECRET, "mira", speaker="ash")["memories"][:1]
    written = stored(memory)
    MemoryAtom.objects.filter(pk=memory["id"]).update(**stale)
    assert tale.recall("mira", "ruby") == [f"Ash: {SECRET}"]
    tasks.analyse_missing()
    jobs.run_queued()
    assert stored(memory) == written


def test_a_fork_shares_the_records_and_an_archive_has_them_made_again(tale, stranger, analysed):
    tale.write(SECRET, "mira", speaker="ash")
    assert tale.fork().recall("mira", "ruby") == [f"Ash: {SECRET}"]
    assert analysed == [SECRET]
    bring(stranger.api, download(tale.api, f"/worlds/{tale.id}/archive"), "copy")
    copy = tale_of(stranger.api, "copy")
    [memory] = copy.held("mira")
    assert stored(memory).speaker == copy.node("ash").pk
