"""In a story without dates, chapters and scenes are the time."""

import pytest
from django.utils import timezone

from memories.knowledge import Viewpoint
from transfer.exporters import dossiers, spreadsheets
from transfer.exporters.snapshot import CharacterSnapshot
from worlds.chapters import Chapters
from worlds.directory import Directory

NOVEL = ["CHAPTER I.", "Chapter 2: The Fair", "Chapter 2: The Fair (2)", "Drittes Kapitel"]
THINGS = ["lantern", "saddle", "kettle", "ladder"]


def tell(tale, scenes, **fields):
    given = [
        {"body": f"Mira sold the {thing}.", "witnesses": ["mira"], "scene": scene, **fields}
        for scene, thing in zip(scenes, THINGS, strict=False)
    ]
    tale.api.post(tale.at("saga", "/entries"), given)


def labels(tale, **options):
    return [chapter.label("en") for chapter in Chapters(tale.world.main, **options).in_order]


@pytest.mark.parametrize(
    ("scenes", "expected"),
    [
        (NOVEL, ["Chapter 1", "Chapter 2", "Chapter 3"]),
        (
            ["", "The mill", "ACT I, SCENE II. A barn"],
            ["The opening scene", "The mill", "Act 1, scene 2"],
        ),
        (["I", "II", "I (2)"], ["Part 1, chapter 1", "Part 1, chapter 2", "Part 2, chapter 1"]),
        (["Chat 1", "聊天 2"], []),
        (["", "(2)"], []),
    ],
)
def test_scenes_become_chapters(tale, scenes, expected):
    tell(tale, scenes)
    assert labels(tale) == expected


def test_a_story_with_a_date_has_none(tale):
    tell(tale, NOVEL, timestamp="1850-01-01")
    assert labels(tale) == []
    assert tale.results("mira", "kettle")[0]["chapter"] is None


def test_a_player_never_reads_a_scenes_name(tale):
    tell(tale, ["Erik is the thief", "Chapter 2: Erik hangs"])
    assert labels(tale, for_player=True) == ["Scene 1", "Chapter 2"]


def test_the_context_and_recall_name_the_chapter(tale):
    tell(tale, NOVEL)
    tale.remember("mira", "Mira was born at sea.", importance=9)
    recent, older = tale.context("mira", "lantern")["text"].split("Relevant past")
    assert "[in chapter 2] Mira sold the kettle." in recent
    assert "[in chapter 1] Mira sold the lantern." in older
    assert tale.results("mira", "kettle")[0]["chapter"] == "Chapter 2"
    assert tale.results("mira", "born at sea")[0]["chapter"] is None


def test_no_page_or_export_shows_the_day_of_writing(tale, pages):
    tell(tale, NOVEL)
    memory, simulation = tale.held("mira")[0]["id"], tale.world.main
    snapshot = CharacterSnapshot(Viewpoint(tale.node("mira"), simulation), Directory(simulation))
    addresses = [
        *(tale.url(page, "mira") for page in ("memories", "memory-timeline")),
        *(
            tale.url("story", "saga"),
            tale.url("secret", memory),
            tale.url("memory", "mira", memory),
        ),
    ]
    texts = [pages.get(address).text for address in addresses]
    texts += [export(snapshot).decode() for export in (dossiers.as_markdown, spreadsheets.memories)]
    for text in texts:
        assert "Chapter 3" in text
        assert "just now" not in text.lower()
        assert f"{timezone.now():%B %Y}" not in text
        assert f"{timezone.now():%Y-%m-%d}" not in text


def test_the_slider_steps_by_chapter(tale, pages):
    tell(tale, NOVEL)
    page = tale.url("memories", "mira")
    moved = [pages.get(tale.url("moment"), {"next": page, "stop": n}).url for n in (0, 2, 3, 99)]
    assert moved == [page.replace("vale", f"vale{at}") for at in ("@0", "@3", "", "")]
    assert ">Chapter 2</output>" in pages.get(moved[1]).text
