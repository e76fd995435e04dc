"""The cast, speakers and witnesses of prose."""

import pytest

from tests.transfer.files import read
from transfer.imports.plan import Plan

pytestmark = pytest.mark.usefixtures("real_embedder")

NOVEL = """The Salt House

by Ann Gray

CONTENTS

Chapter 1

Chapter 2

PREFACE

I wrote this in a hurry, and I beg the reader's pardon for it.

Chapter 1

Margaret Holt had lived at Eastwick all her life. Mr. Holt sat by the fire at Eastwick, and
Mrs. Holt poured the tea. Margaret took a cup.

"You are pale, Maggie," said Mr. Holt.

"It is only the heat."

"Then open a window."

"She will catch cold," said his wife. "Captain Dray says that it is going round in Eastwick."

Mrs. Holt rose and left the room.

"I have sold the mill," he said.

"Does mamma know?"

"Not yet, Maggie."

"What a fool he is," Margaret thought to herself.

Chapter 2

Three weeks later, Margaret found a letter from Captain Dray on the stairs. She opened it and read:

"My dear Margaret,

"The buyer was I, and the deed is in my desk.

"JOHN DRAY."

* * *

Captain Dray walked along the quay with Mr. Holt.

"A fine morning," said Captain Dray.

"Margaret thinks otherwise," said Mr. Holt.

THE END

Ann Gray lives by the sea with two cats.
"""


@pytest.fixture
def novel():
    return Plan(read(NOVEL), {}, {})


def entry_with(plan, words):
    [entry] = [line.entry for line in plan.lines if words in line.entry.body]
    return entry


def test_titles_tell_people_apart_and_nicknames_join_them(novel):
    cast = {name: (figure.kind, sorted(figure.aliases)) for name, figure in novel.figures.items()}
    assert cast == {
        "Margaret Holt": ("character", ["Maggie", "Margaret"]),
        "Mr. Holt": ("character", []),
        "Mrs. Holt": ("character", []),
        "Captain Dray": ("character", []),
        "Eastwick": ("place", []),
    }


@pytest.mark.parametrize(
    ("words", "speaker", "others"),
    [
        ("You are pale", "Mr. Holt", ["Margaret Holt", "Mrs. Holt"]),
        ("only the heat", "Margaret Holt", ["Mr. Holt", "Mrs. Holt"]),
        ("open a window", "Mr. Holt", ["Margaret Holt", "Mrs. Holt"]),
        ("catch cold", "Mrs. Holt", ["Margaret Holt", "Mr. Holt"]),
        ("sold the mill", "Mr. Holt", ["Margaret Holt"]),
        ("Does mamma know", "Margaret Holt", ["Mr. Holt"]),
        ("What a fool", "Margaret Holt", []),
        ("The buyer was I", "Captain Dray", ["Margaret Holt"]),
        ("thinks otherwise", "Mr. Holt", ["Captain Dray"]),
    ],
)
def test_who_speaks_and_who_hears(novel, words, speaker, others):
    entry = entry_with(novel, words)
    assert (entry.speaker, sorted(set(entry.witnesses) - {speaker})) == (speaker, others)


def test_front_and_back_matter_go_and_chapters_stay(novel):
    text = " ".join(line.entry.body for line in novel.lines)
    assert ("Ann Gray" in text, "pardon" in text) == (False, False)
    scenes = list(dict.fromkeys(line.entry.scene for line in novel.lines))
    assert scenes == ["Chapter 1", "Chapter 2", "Chapter 2 (2)"]
    assert [line.entry.passes for line in novel.lines if line.entry.passes] == [(3, "week")]


def test_the_parts_of_a_passage_lose_no_word(novel):
    for entry, group in zip(novel.manuscript.entries, novel.groups, strict=True):
        assert "".join(line.entry.body for line in group).replace(" ", "") == entry.body.replace(
            " ", ""
        )


@pytest.mark.parametrize(
    "note",
    [
        "<!-- A zebra.\n\nMore. -->",
        "%% A zebra.\n\nMore. %%",
        "% A zebra.",
        "%Synopsis: A zebra.",
        "@plot: zebra",
        "[[A zebra.]]",
        "/* A zebra. */",
    ],
)
def test_an_authors_note_makes_no_entry(note):
    manuscript = read(f'Pim had 5% of it.\n\n{note}\n\n"Good," said Pim.')
    assert [entry.body for entry in manuscript.entries] == [
        "Pim had 5% of it.",
        '"Good," said Pim.',
    ]
    assert manuscript.skipped.total() == 1


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        (
            "Anna trat zu Herrn Brandt.\n\n»Wo warst du?« fragte Anna."
            "\n\n»Im Garten«, sagte Brandt."
            "\n\n»So lange?«\n\n»Es gab viel zu tun.«",
            ["Anna", "Brandt", "Anna", "Brandt"],
        ),
        (
            "王芳看着李明。\n\n王芳问：“你去哪儿了？”\n\n“在花园里。”李明说。\n\n"
            "“这么久？”\n\n李明笑着说：“活儿很多。”",
            ["王芳", "李明", "王芳", "李明"],
        ),
    ],
    ids=["de", "zh"],
)
def test_speakers_in_other_languages(text, speakers):
    lines = Plan(read(text), {}, {}).lines
    assert [line.entry.speaker.split()[-1] for line in lines if line.entry.speaker] == speakers


def test_a_thought_stays_private_when_the_user_sets_the_scenes_cast(novel):
    everyone = {"present": list(novel.people)}
    plan = Plan(novel.manuscript, {"scenes": {str(s.start): everyone for s in novel.stretches}}, {})
    assert len(entry_with(plan, "sold the mill").witnesses) == len(novel.people)
    assert len(entry_with(plan, "What a fool").witnesses) == 1


def test_an_epilogue_after_the_end_is_kept():
    text = "Chapter 1\n\nPim sat down.\n\nTHE END\n\nEpilogue\n\nPim got up again."
    assert read(text).entries[-1].body == "Pim got up again."


@pytest.mark.parametrize(
    ("text", "words", "speaker"),
    [
        ("»Nein«, empörte sich der Küster.\n\n»Doch«, sagte Anna.", "Nein", "Küster"),
        (
            "Anna sah den Reiher.\n\nDer Reiher schüttelte sich und sprach: »Nein.«",
            "Nein",
            "Reiher",
        ),
        (
            "陈建军说：“走吧。”\n\n王芳说：“好。”\n\n陈建军问：“现在？”\n\n王芳笑了。",
            "现在",
            "陈建军",
        ),
        ("刘备曰：“善。”曹操曰：“可。”\n\n刘备大喜。曹操大笑。操曰：“速去。”", "速去", "曹操"),
    ],
)
def test_a_tag_in_any_of_its_forms_names_the_speaker(text, words, speaker):
    assert entry_with(Plan(read(text), {}, {}), words).speaker == speaker
