import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.text.tokens import count_tokens
from tests.conftest import shared_file
from worlds.paste_splitter import ENTRY, LONGEST_QUOTATION, split

PARAGRAPH = " ".join(f"The rider passed milestone {n} and rode on." for n in range(40))


def texts(text):
    return [piece.text for piece in split(text, {"Mira": "mira", "米拉": "mila"}.get)]


def without_space(text):
    return "".join(text.split())


@given(st.text(st.sampled_from('ab Mr.!?"„“。米\n\r\t#'), max_size=3000))
def test_no_word_is_lost_or_moved(text):
    assert without_space("".join(texts(text))) == without_space(text)


def test_a_long_paragraph_is_cut_between_sentences():
    pieces = texts(PARAGRAPH)
    assert len(pieces) > 3
    assert all(piece.endswith("rode on.") and count_tokens(piece) <= ENTRY for piece in pieces)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wrapped_lines_are_one_paragraph(newline):
    wrapped = textwrap.fill(PARAGRAPH, 70) + "\n\nThe end came."
    assert texts("\ufeff" + wrapped.replace("\n", newline)) == [*texts(PARAGRAPH), "The end came."]


def test_paragraphs_without_blank_lines_stay_apart():
    assert texts("She came.\nHe left.\nIt rained.") == ["She came.", "He left.", "It rained."]


def test_a_quotation_stays_whole():
    speech = "Er sprach „" + "Das ist ein langer Satz über Stroh. " * 12 + "Genug.“"
    assert texts(speech) == [speech]


def test_known_speakers_and_headings_are_recognised():
    text = "Chapter 2\nMira: Run!\n米拉：快跑！\nWarning: the floor is wet."
    assert [piece[:3] for piece in split(text, {"Mira": "mira", "米拉": "mila"}.get)] == [
        ("Chapter 2", None, True),
        ("Run!", "mira", False),
        ("快跑！", "mila", False),
        ("Warning: the floor is wet.", None, False),
    ]


def test_text_without_punctuation_is_still_cut():
    assert max(map(len, texts("word " * 5000))) <= 2000


@pytest.mark.parametrize("name", ["de-rumpelstilzchen", "en-a-case-of-identity", "zh-sanguo-45"])
def test_real_texts(name):
    text = shared_file(f"samples/texts/{name}.txt").read_text(encoding="utf-8")
    pieces = split(text, lambda _: None)
    assert without_space("".join(piece.text for piece in pieces)) == without_space(text)
    assert [piece.is_heading for piece in pieces[:2]] == [True, False]
    assert max(count_tokens(piece.text) for piece in pieces) <= LONGEST_QUOTATION + 5


def test_a_name_on_its_own_line_begins_a_speech():
    text = "MIRA\nRun, I say,\nAnd hide.\nSTRANGER\nNo.\nMIRA.\nGo!\nExit"
    pieces = split(text, {"MIRA": "mira"}.get)
    assert [piece.text for piece in pieces if piece.speaker] == ["Run, I say, And hide.", "Go!"]
