"""Renaming or merging someone in a preview changes their name, and nothing else."""

import pytest

from core import jobs
from tests.model_server import answers
from tests.transfer.conftest import tale_of, upload
from tests.transfer.files import MEMOIR

pytestmark = pytest.mark.one_database


class Preview:
    def __init__(self, api):
        self.api = api
        self.address = f"/imports/{upload(api, MEMOIR, 'preview=true')['id']}"

    def choose(self, **choices):
        return self.api.patch(self.address, choices)

    def scenes(self):
        found = self.api.get(f"{self.address}/scenes")["results"]
        return [(sorted(scene["present"]), scene["told_by"]) for scene in found]

    def finish(self):
        world = self.api.post(f"{self.address}/start", status=200)["world"]
        jobs.run_queued()
        return tale_of(self.api, world).world


@pytest.fixture
def preview(api):
    return Preview(api)


def guessed(narrator, others=("Crane", "Hobb")):
    return [(sorted({*others, narrator}), None), ([narrator], None)]


def speakers(world):
    """Those who say "I" in narration."""
    narration = world.main.turns.filter(type="narration").exclude(speaker=None)
    return set(narration.values_list("speaker__title", flat=True))


@pytest.mark.parametrize(
    ("renames", "name"),
    [
        ([], "Pell"),
        ([{"Pell": "Tom Pell"}], "Tom Pell"),
        ([{"Pell": "Tom Pell"}, {"Pell": "Doctor"}], "Doctor"),
        ([{"Pell": "Tom Pell"}, {"Tom Pell": "Doctor"}], "Doctor"),
        ([{"Pell": "Ann Pell"}, {"Ann Pell": "Pell"}], "Pell"),
        ([{"Pell": ""}, {"Pell": "Tom Pell"}], "Tom Pell"),
        ([{"Pell": "Hobb"}, {"Hobb": "Pell"}], "Pell"),
    ],
)
def test_the_guessed_narrator_follows_each_rename(preview, renames, name):
    for names in renames:
        preview.choose(names=names)
    is_merged = {"Hobb": "Pell"} in renames
    assert preview.scenes() == guessed(name, ["Crane"] if is_merged else ["Crane", "Hobb"])
    world = preview.finish()
    assert speakers(world) == {name}
    assert set(world.nodes.get(title=name).aliases) <= {"Pell", "Hobb"}


def test_nobody_inherits_the_memories_of_a_narrator_who_is_left_out(preview):
    preview.choose(names={"Pell": ""})
    assert preview.scenes() == [(["Crane", "Hobb"], None), ([], None)]


def test_a_new_name_is_not_looked_for_in_the_text(preview):
    preview.choose(names={"Crane": "Tom Crane"})  # The second scene names a Tom.
    assert preview.scenes()[1] == (["Pell"], None)


@pytest.mark.parametrize("by_file_name", [True, False])
def test_choices_follow_a_second_rename(preview, by_file_name):
    first = {"Hobb": "Ned Hobb", "Oda": "Oda Voss"}
    preview.choose(add=["Oda"], names=first)
    scene = {"present": ["Oda Voss"], "told_by": "Ned Hobb"}
    preview.choose(narrator="Ned Hobb", scenes={"1": scene})
    preview.choose(names=dict(zip(first if by_file_name else first.values(), "NO", strict=True)))
    assert preview.scenes() == [(["O"], "N"), (["N"], None)]


def test_a_choice_outlasts_a_merge_that_is_taken_back(preview):
    preview.choose(names={"Hobb": "Ned Hobb"}, scenes={"1": {"present": ["Ned Hobb"]}})
    preview.choose(names={"Hobb": "Crane"})
    assert preview.scenes()[0] == (["Crane"], None)
    preview.choose(names={"Hobb": "Hobb"})
    assert preview.scenes()[0] == (["Hobb"], None)


def test_the_models_proposals_follow_a_second_rename(model, preview):
    preview.choose(names={"Hobb": "Ned Hobb"})
    model.script.append(answers(present=[{"name": "Ned Hobb", "quote": "Fetch the lamp, Hobb"}]))
    preview.api.post(f"{preview.address}/ask", status=200)
    jobs.run_queued()
    preview.choose(names={"Hobb": "Ned"})
    assert preview.scenes()[0] == (["Ned", "Pell"], None)


def test_choices_follow_into_a_world_that_knows_another_name(tale, preview):
    tale.add("character", "Doctor Marsh", aliases=["Pell"])
    tale.add("character", "Ned", aliases=["Hobb"])
    preview.choose(scenes={"1": {"present": ["Hobb"]}})
    preview.choose(world="vale")
    assert preview.scenes() == [(["Ned"], None), (["Doctor Marsh"], None)]
    preview.choose(narrator="Ned")
    preview.choose(world="")
    assert preview.scenes() == [(["Hobb"], None), (["Hobb"], None)]


def test_the_preview_says_whether_the_world_has_the_new_name(tale, preview):
    preview.choose(world="vale")
    cast = preview.choose(names={"Crane": "Mira"})["cast"]
    assert [figure["name"] for figure in cast if figure["exists"]] == ["Crane"]
