import pytest

from tests.transfer.conftest import bring, download, tale_of
from worlds.models import Doubt


def doubt(tale, entry, kind, who, other=None):
    other = other and tale.node(other)
    Doubt.objects.create(turn_id=entry["id"], kind=kind, character=tale.node(who), other=other)


def questions(tale):
    return tale.api.get(tale.at("saga", "/review"))["results"]


def answer(tale, kind, given, status=204):
    [question] = [each for each in questions(tale) if each["kind"] == kind]
    return tale.api.post(
        tale.at("saga", "/review"), {"id": question["id"], "answer": given}, status
    )


@pytest.fixture
def doubtful(tale):
    lines = [
        tale.write(f"The key is in well {n}.", "mira", "ash", speaker="mira") for n in range(3)
    ]
    for entry in lines[:2]:
        doubt(tale, entry, "witness", "erik")
    for who in ("mira", "ash"):
        doubt(tale, lines[2], "speaker", who)
    doubt(tale, lines[0], "same", "ash", "mira")
    return tale


def test_those_that_affect_most_come_first_and_give_no_memory(doubtful):
    assert [each["kind"] for each in questions(doubtful)] == ["same", "witness", "speaker"]
    assert doubtful.texts("erik") == []


@pytest.mark.parametrize(("given", "count"), [("yes", 2), ("no", 0)])
def test_a_witness_is_confirmed_or_dismissed(doubtful, given, count):
    answer(doubtful, "witness", given)
    assert (len(doubtful.texts("erik")), len(questions(doubtful))) == (count, 2)


@pytest.mark.parametrize(("given", "text"), [("@ash", "Ash: The key"), ("no", "The key")])
def test_a_speaker_is_set_and_survives_reading_again(doubtful, given, text):
    answer(doubtful, "speaker", given)
    doubtful.api.send("POST", doubtful.at("saga", "/reread"), {})
    assert f"{text} is in well 2." in doubtful.texts("mira")


def test_two_are_merged_and_one_becomes_a_place(doubtful):
    answer(doubtful, "same", "yes")
    assert "Ash" in doubtful.node("mira").aliases
    doubt(doubtful, doubtful.entries()[0], "person", "erik")
    answer(doubtful, "person", "place")
    assert doubtful.node("erik").kind == "place"
    assert "witness" not in [each["kind"] for each in questions(doubtful)]


def test_a_wrong_or_late_answer_changes_nothing(doubtful, stranger):
    assert "Use one of" in answer(doubtful, "witness", "@ash", 400)["detail"]
    given = {"id": questions(doubtful)[1]["id"], "answer": "yes"}
    stranger.api.post(stranger.at("saga", "/review"), given, 409)
    assert (doubtful.texts("erik"), len(questions(doubtful))) == ([], 3)


def test_a_correction_elsewhere_closes_its_question(doubtful):
    for entry in doubtful.entries()[:2]:
        doubtful.api.patch(f"/entries/{entry['id']}", {"witnesses": ["erik"]})
    doubtful.api.patch(f"/entries/{doubtful.entries()[2]['id']}", {"speaker": "erik"})
    assert [each["kind"] for each in questions(doubtful)] == ["same"]


def test_forks_and_archives_have_their_own_doubts(doubtful):
    fork = doubtful.fork()
    answer(doubtful, "witness", "yes")
    assert (len(questions(fork)), fork.texts("erik")) == (3, [])
    bring(doubtful.api, download(doubtful.api, f"/worlds/{doubtful.id}/archive"), "copy")
    assert len(questions(tale_of(doubtful.api, "copy"))) == 2
