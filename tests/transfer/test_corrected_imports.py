import pytest

from core import jobs
from stories.corrections.kinds import change_kind
from stories.corrections.merge import merge_characters
from stories.corrections.split import split_character
from tests.transfer.conftest import bring, tale_of
from tests.transfer.files import EVERY
from worldream.operations.invariants import breaches
from worlds.models import Node, World


def merge(one, other):
    merge_characters(keep=other, drop=one)


def merge_and_split(one, other):
    split_character(character=merge_characters(keep=other, drop=one), names=[one.title])


def make_place(one, other):
    change_kind(character=one, kind="place")


def undo(api, made):
    api.post(f"/imports/{made['id']}/undo", status=200)
    jobs.run_queued()
    return api.get(f"/imports/{made['id']}")["state"]


@pytest.mark.parametrize("correct", [merge, merge_and_split, make_place])
@pytest.mark.parametrize("kind", ["png", "chat", "play", "prose", "csv"])
def test_a_correction_outlasts_the_same_import_which_can_still_be_undone(api, kind, correct):
    first = bring(api, EVERY[kind], "fresh")
    tale = tale_of(api, "fresh")
    one = tale.world.nodes.filter(kind="character").first()
    correct(one, tale.node(tale.add("character", "Quill")["slug"]))
    nodes = list(Node.objects.values_list("title", "kind", "aliases"))
    again = bring(api, EVERY[kind], "fresh")
    assert (again["state"], again["added"]) == ("done", {})
    assert list(Node.objects.values_list("title", "kind", "aliases")) == nodes
    assert (undo(api, first), tale.world.main.atoms.count()) == ("undone", 0)
    assert list(breaches()) == []


def test_undo_removes_characters_that_were_only_corrected(api):
    first = bring(api, EVERY["play"], "fresh")
    one, other, third, *_ = Node.objects.filter(kind="character")
    merge(one, other)
    make_place(third, None)
    assert (undo(api, first), World.objects.count()) == ("undone", 0)


def test_a_merge_keeps_the_card_and_portrait(tale):
    bring(tale.api, EVERY["png"])
    kept = merge_characters(keep=tale.node("mira"), drop=tale.node("jörn"))
    assert (kept.has_portrait, kept.card.data["personality"]) == (True, "Dry.")
